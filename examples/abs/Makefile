# One ABS in three forms. In a copy of this folder, give VDSIM, the path of the checkout.
# `make uno` needs gcc-avr, avr-libc, libsimavr-dev and libelf-dev.

VDSIM ?= ../..
LINK := $(VDSIM)/firmware/src
FLAGS := -O2 -Wall -Wextra -Werror -I$(LINK)
BOARD := abs.c $(LINK)/vdsim_link.c abs.h board.h

.PHONY: fmu pty uno
fmu: build/abs.fmu
pty: build/abs_pty
uno: build/abs.elf build/uno_rig

build/abs.fmu: fmu/modelDescription.xml abs.c abs.h fmu/abs_fmu.c fmu/plain_fmu.h | build
	mkdir -p build/sources
	cp $(filter %.c %.h,$^) build/sources
	python3 -m zipfile -c $@ $< build/sources

build/abs_pty: abs_pty.c $(BOARD) | build
	$(CC) $(FLAGS) $(filter %.c,$^) -lm -o $@

build/abs.elf: abs_uno.c $(BOARD) | build
	avr-gcc -mmcu=atmega328p $(FLAGS) $(filter %.c,$^) -lm -o $@

build/uno_rig: $(VDSIM)/test/link/rigs/uno_rig.c | build
	$(CC) -O2 $< -lsimavr -lelf -lm -o $@

build:
	mkdir -p $@
