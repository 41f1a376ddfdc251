# Builds the sketches for an Uno R3 without the Arduino IDE.
# On Debian and Ubuntu it needs: make gcc-avr avr-libc arduino-core-avr (and avrdude to flash).
#
#   make -C firmware
#   make -C firmware flash SKETCH=Servos PORT=/dev/ttyACM0
#
# `make -C firmware cortex_m` builds extras/cortex_m, and needs: gcc-arm-none-eabi libnewlib-dev

BUILD ?= ../build/firmware
ARDUINO ?= /usr/share/arduino/hardware/arduino/avr
SKETCH ?= Servos
PORT ?= /dev/ttyACM0

CORE := $(ARDUINO)/cores/arduino
SKETCHES := $(notdir $(wildcard examples/*))
CORE_FILES := main.cpp HardwareSerial.cpp HardwareSerial0.cpp Print.cpp Stream.cpp WMath.cpp \
	WString.cpp abi.cpp new.cpp hooks.c wiring.c wiring_analog.c wiring_digital.c

# Debian's core uses DECIMAL_DIG, which its avr-gcc leaves undefined in C++.
FLAGS := -mmcu=atmega328p -DF_CPU=16000000L -DARDUINO=10819 -DARDUINO_AVR_UNO -DARDUINO_ARCH_AVR \
	-Os -ffunction-sections -fdata-sections -Isrc -I$(CORE) -I$(ARDUINO)/variants/standard
CXX_FLAGS := $(FLAGS) -DDECIMAL_DIG=__DECIMAL_DIG__ -std=gnu++11 -fno-exceptions \
	-fno-threadsafe-statics
STRICT := -Wall -Wextra -Werror

.PHONY: all flash cortex_m
.SECONDARY:
.SECONDEXPANSION:

all: $(SKETCHES:%=$(BUILD)/%.hex)
	avr-size $(SKETCHES:%=$(BUILD)/%.elf)

flash: $(BUILD)/$(SKETCH).hex
	avrdude -p atmega328p -c arduino -b 115200 -P $(PORT) -D -U flash:w:$<:i

cortex_m: $(BUILD)/cortex_m.elf

$(BUILD)/cortex_m.elf: extras/cortex_m/main.c src/vdsim_link.c src/vdsim_link.h | $(BUILD)
	arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb -Os -std=c99 $(STRICT) $(DEFINES) -ffreestanding \
		-nostdlib -Isrc -isystem /usr/include/newlib -T extras/cortex_m/memory.ld \
		$(filter %.c,$^) -o $@

$(BUILD)/%.hex: $(BUILD)/%.elf
	avr-objcopy -O ihex -R .eeprom $< $@

$(BUILD)/%.elf: $(BUILD)/%.ino.o $(BUILD)/vdsim_link.o $(CORE_FILES:%=$(BUILD)/%.o)
	avr-gcc $(FLAGS) -Wl,--gc-sections $^ -lm -o $@

# This one only prints and parses lines, so it is built without the library.
$(BUILD)/PlainLines.elf: $(BUILD)/PlainLines.ino.o $(CORE_FILES:%=$(BUILD)/%.o)
	avr-gcc $(FLAGS) -Wl,--gc-sections $^ -lm -o $@

$(BUILD)/%.ino.o: examples/$$*/$$*.ino $(wildcard src/*.h) | $(BUILD)
	avr-g++ $(CXX_FLAGS) $(STRICT) -x c++ -include Arduino.h -c $< -o $@

$(BUILD)/vdsim_link.o: src/vdsim_link.c src/vdsim_link.h | $(BUILD)
	avr-gcc $(FLAGS) $(STRICT) -std=c99 -pedantic -c $< -o $@

$(BUILD)/%.cpp.o: $(CORE)/%.cpp | $(BUILD)
	avr-g++ $(CXX_FLAGS) -c $< -o $@

$(BUILD)/%.c.o: $(CORE)/%.c | $(BUILD)
	avr-gcc $(FLAGS) -std=gnu11 -c $< -o $@

$(BUILD):
	mkdir -p $@
