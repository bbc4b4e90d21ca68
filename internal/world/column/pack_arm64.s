//go:build !purego

#include "textflag.h"
#include "go_asm.h"

// The assembler has no names for these, which work on two int64s. CMGT sets Vd to all ones where
// Vn is greater than Vm, and USHL shifts Vn left by Vm, or right if that is negative.
#define CMGT(m, n, d) WORD $(0x4ee03400 | m<<16 | n<<5 | d)
#define USHL(m, n, d) WORD $(0x6ee04400 | m<<16 | n<<5 | d)

// func scanNEON(values *[ChunkLen]int64, lanes *[3][2]int64)
//
//	V0 the first value   V4 low   V5 high   V6 differing
TEXT ·scanNEON(SB), NOSPLIT, $0-16
	MOVD  values+0(FP), R0
	MOVD  lanes+8(FP), R1
	MOVD  $(const_ChunkLen/4), R2
	VLD1R (R0), [V0.D2]
	VMOV  V0.B16, V4.B16
	VMOV  V0.B16, V5.B16
	VEOR  V6.B16, V6.B16, V6.B16

four:
	VLD1.P 32(R0), [V1.D2, V2.D2]
	VEOR   V0.B16, V1.B16, V7.B16
	VEOR   V0.B16, V2.B16, V8.B16
	VORR   V7.B16, V8.B16, V7.B16
	VORR   V7.B16, V6.B16, V6.B16

	// V7 gets the lesser of each pair, and V1 the greater.
	CMGT(2, 1, 3)
	VMOV V1.B16, V7.B16
	VBIT V3.B16, V2.B16, V7.B16
	VBIF V3.B16, V2.B16, V1.B16
	CMGT(7, 4, 3)
	VBIT V3.B16, V7.B16, V4.B16
	CMGT(5, 1, 3)
	VBIT V3.B16, V1.B16, V5.B16
	SUB  $1, R2
	CBNZ R2, four

	VST1 [V4.D2, V5.D2, V6.D2], (R1)
	RET

// func narrowNEON(dst *packBuffer, values *[ChunkLen]int64, low int64, shift, width int, shuffle *[16]byte)
//
// Each store is of two values and then zeros, which the next store overwrites.
TEXT ·narrowNEON(SB), NOSPLIT, $0-48
	MOVD dst+0(FP), R0
	ADD  $const_chunkHeader, R0
	MOVD values+8(FP), R1
	MOVD low+16(FP), R2
	VDUP R2, V0.D2
	MOVD shift+24(FP), R2
	NEG  R2, R2
	VDUP R2, V1.D2
	MOVD width+32(FP), R3
	MOVD shuffle+40(FP), R2
	VLD1 (R2), [V2.B16]
	MOVD $(const_ChunkLen/2), R2

two:
	VLD1.P 16(R1), [V3.D2]
	VSUB   V0.D2, V3.D2, V3.D2
	USHL(1, 3, 3)
	VTBL   V2.B16, [V3.B16], V3.B16
	VST1   [V3.B16], (R0)
	ADD    R3<<1, R0
	SUB    $1, R2
	CBNZ   R2, two
	RET
