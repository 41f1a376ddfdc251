/* What the Arduino API lacks, for each core that the sketches run on: the chip's watchdog, and a
 * write that cannot hang. Another core needs one more branch. SPDX-License-Identifier: Apache-2.0
 *
 * Call vdsim_watchdog_begin() last in setup(), and vdsim_watchdog_feed() on every pass of loop().
 * If the loop then hangs for 60 ms, the chip resets, which ends every pulse.
 */
#ifndef VDSIM_BOARD_H
#define VDSIM_BOARD_H

#include <Arduino.h>

#define VDSIM_RESET_MS 60

#if defined(__AVR__)
#include <avr/wdt.h>

inline void vdsim_watchdog_begin() { wdt_enable(WDTO_60MS); }
inline void vdsim_watchdog_feed() { wdt_reset(); }

#elif defined(ARDUINO_ARCH_ESP32) && ESP_ARDUINO_VERSION_MAJOR >= 3
#include <esp_task_wdt.h>
#if ARDUINO_USB_CDC_ON_BOOT
#define VDSIM_SERIAL_IS_USB 1
#endif

inline void vdsim_watchdog_begin() {
    const esp_task_wdt_config_t config = {VDSIM_RESET_MS, 0, true}; /* no idle task; reset */
    if (esp_task_wdt_reconfigure(&config) != ESP_OK) ESP_ERROR_CHECK(esp_task_wdt_init(&config));
    ESP_ERROR_CHECK(esp_task_wdt_add(NULL));
}
inline void vdsim_watchdog_feed() { esp_task_wdt_reset(); }

#elif defined(ARDUINO_ARCH_RP2040) && !defined(ARDUINO_ARCH_MBED)
#define VDSIM_SERIAL_IS_USB 1

inline void vdsim_watchdog_begin() { rp2040.wdt_begin(VDSIM_RESET_MS); }
inline void vdsim_watchdog_feed() { rp2040.wdt_reset(); }

#elif defined(ARDUINO_ARCH_STM32)
#include <IWatchdog.h>
#if defined(USBD_USE_CDC) && !defined(DISABLE_GENERIC_SERIALUSB)
#define VDSIM_SERIAL_IS_USB 1
#endif

inline void vdsim_watchdog_begin() { IWatchdog.begin(VDSIM_RESET_MS * 1000); }
inline void vdsim_watchdog_feed() { IWatchdog.reload(); }

#elif defined(TEENSYDUINO) && defined(__IMXRT1062__)
#define VDSIM_SERIAL_IS_USB 1

/* The core has no function for it. This is the i.MX RT's third watchdog, on the 32 kHz clock. */
inline void vdsim_watchdog_begin() {
    const uint32_t unlock = 0xD928C520;
    CCM_CCGR5 |= CCM_CCGR5_WDOG3(CCM_CCGR_ON);
    noInterrupts();
    if (WDOG3_CS & WDOG_CS_CMD32EN) {
        WDOG3_CNT = unlock;
    } else {
        WDOG3_CNT = unlock & 0xFFFF;
        WDOG3_CNT = unlock >> 16;
    }
    WDOG3_WIN = 0;
    WDOG3_TOVAL = 32 * VDSIM_RESET_MS;
    WDOG3_CS = WDOG_CS_EN | WDOG_CS_CLK(1) | WDOG_CS_CMD32EN | WDOG_CS_UPDATE;
    interrupts();
}
inline void vdsim_watchdog_feed() { WDOG3_CNT = 0xB480A602; }

#else
#error "vdsim_board.h knows AVR, ESP32 (core 3), RP2040 (arduino-pico), STM32 and Teensy 4 boards."
#endif

#ifndef VDSIM_SERIAL_IS_USB
#define VDSIM_SERIAL_IS_USB 0
#endif

/* For vdsim_config.write. A USB port that nobody reads would outwait the watchdog, so there a frame
 * that finds no room is dropped. A UART always drains. */
inline void vdsim_serial_write(const uint8_t *bytes, size_t count, void *) {
    const int packet = 64; /* some ports never have more room than this */
    const int needed = (int)count < packet ? (int)count : packet;
    if (!VDSIM_SERIAL_IS_USB || Serial.availableForWrite() >= needed) Serial.write(bytes, count);
}

#endif
