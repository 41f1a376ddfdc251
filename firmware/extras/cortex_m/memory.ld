/* The MPS2 AN385's memory. Nothing has a start value but zero, so nothing is copied at reset. */
ENTRY(reset)
SECTIONS {
    .text 0 : { KEEP(*(.vectors)) *(.text*) *(.rodata*) }
    .bss 0x20000000 : { bss_start = .; *(.bss*) bss_end = .; }
    .data : { *(.data*) }
    stack_top = 0x20001000;
}
ASSERT(SIZEOF(.data) == 0, "reset() does not copy start values")
