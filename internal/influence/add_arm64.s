//go:build !purego

#include "textflag.h"
#include "go_asm.h"

// The assembler has no names for these. Each adds, to the two int64s of Vd, the products of the
// low or high two int32s of Vn and Vm.
#define SMLAL(m, n, d) WORD $(0x0ea08000 | m<<16 | n<<5 | d)
#define SMLAL2(m, n, d) WORD $(0x4ea08000 | m<<16 | n<<5 | d)

// func add(m Map, pages []*Page, scale int64) (left int)
//
//	R0 the next block   R1 the bytes left   R2 pages   V0 four of scale
TEXT ·add(SB), NOSPLIT, $0-64
	MOVD m_base+0(FP), R0
	MOVD m_len+8(FP), R1
	MOVD pages_base+24(FP), R2
	MOVD scale+48(FP), R3
	VDUP R3, V0.S4

block:
	MOVWU  (R0), R3
	UBFX   $const_pageShift, R3, $(8*const_numberBytes-const_pageShift), R4
	MOVD   (R2)(R4<<3), R4
	CBZ    R4, done
	AND    $const_pageMask, R3
	ADD    R3<<(const_blockShift+3), R4
	ADD    $const_numberBytes, R0
	VLD1.P 16(R0), [V1.H8]
	VLD1   (R4), [V4.D2, V5.D2, V6.D2, V7.D2]
	VUXTL  V1.H4, V2.S4
	VUXTL2 V1.H8, V3.S4
	SMLAL(0, 2, 4)
	SMLAL2(0, 2, 5)
	SMLAL(0, 3, 6)
	SMLAL2(0, 3, 7)
	VST1   [V4.D2, V5.D2, V6.D2, V7.D2], (R4)
	SUB    $const_blockBytes, R1
	CBNZ   R1, block

done:
	MOVD R1, left+56(FP)
	RET
