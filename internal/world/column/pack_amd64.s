//go:build !purego

#include "textflag.h"
#include "go_asm.h"

// SURVEY takes the four values at an offset from SI into three results. Y0 has the first value.
#define SURVEY(offset, low, high, differing) \
	VMOVDQU   offset(SI), Y1       \
	VPCMPGTQ  Y1, low, Y2          \
	VPCMPGTQ  high, Y1, Y3         \
	VBLENDVPD Y2, Y1, low, low     \
	VBLENDVPD Y3, Y1, high, high   \
	VPXOR     Y0, Y1, Y1           \
	VPOR      Y1, differing, differing

// func scanAVX2(values *[ChunkLen]int64, lanes *scanLanes)
TEXT ·scanAVX2(SB), NOSPLIT, $0-16
	MOVQ         values+0(FP), SI
	MOVQ         lanes+8(FP), DI
	LEAQ         (8*const_ChunkLen)(SI), CX
	VPBROADCASTQ (SI), Y0
	VMOVDQA      Y0, Y4
	VMOVDQA      Y0, Y5
	VMOVDQA      Y0, Y6
	VMOVDQA      Y0, Y7
	VPXOR        Y8, Y8, Y8
	VPXOR        Y9, Y9, Y9

eight:
	SURVEY(0, Y4, Y6, Y8)
	SURVEY(32, Y5, Y7, Y9)
	ADDQ $64, SI
	CMPQ SI, CX
	JB   eight

	VMOVDQU Y4, scanLanes_low(DI)
	VMOVDQU Y5, (scanLanes_low+32)(DI)
	VMOVDQU Y6, scanLanes_high(DI)
	VMOVDQU Y7, (scanLanes_high+32)(DI)
	VMOVDQU Y8, scanLanes_differing(DI)
	VMOVDQU Y9, (scanLanes_differing+32)(DI)
	VZEROUPPER
	RET

// func narrowAVX2(dst *packBuffer, values *[ChunkLen]int64, low int64, shift, width int, shuffle *[16]byte)
//
// Each store is of two values and then zeros, which the next store overwrites.
TEXT ·narrowAVX2(SB), NOSPLIT, $0-48
	MOVQ           dst+0(FP), DI
	ADDQ           $const_chunkHeader, DI
	MOVQ           values+8(FP), SI
	LEAQ           (8*const_ChunkLen)(SI), CX
	VPBROADCASTQ   low+16(FP), Y0
	VPBROADCASTQ   shift+24(FP), Y1
	MOVQ           width+32(FP), DX
	MOVQ           shuffle+40(FP), AX
	VBROADCASTI128 (AX), Y2

four:
	VMOVDQU      (SI), Y3
	VPSUBQ       Y0, Y3, Y3
	VPSRLVQ      Y1, Y3, Y3
	VPSHUFB      Y2, Y3, Y3
	VMOVDQU      X3, (DI)
	VEXTRACTI128 $1, Y3, (DI)(DX*2)
	LEAQ         (DI)(DX*4), DI
	ADDQ         $32, SI
	CMPQ         SI, CX
	JB           four
	VZEROUPPER
	RET
