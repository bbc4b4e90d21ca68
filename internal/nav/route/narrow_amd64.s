//go:build !purego

#include "textflag.h"

// FOUR narrows the values from an index on.
#define FOUR(i) \
	VMINPD     (SI)(i*8), Y4, Y0 \
	VMAXPD     Y5, Y0, Y0        \
	VCVTPD2PSY Y0, X0            \
	VADDPS     X6, X0, X0        \
	VMAXPS     X7, X0, X0        \
	VMOVUPS    X0, (DI)(i*4)

// func narrowAVX2(dst *float32, values *float64, count int, most float64, plus, least float32)
TEXT ·narrowAVX2(SB), NOSPLIT, $0-40
	MOVQ         dst+0(FP), DI
	MOVQ         values+8(FP), SI
	MOVQ         count+16(FP), CX
	VBROADCASTSD most+24(FP), Y4
	VBROADCASTSS plus+32(FP), X6
	VBROADCASTSS least+36(FP), X7
	VXORPD       Y5, Y5, Y5
	VSUBPD       Y4, Y5, Y5
	XORL         AX, AX
	SUBQ         $4, CX

next:
	FOUR(AX)
	ADDQ $4, AX
	CMPQ AX, CX
	JLT  next

	// The last four may overlap those before.
	FOUR(CX)
	VZEROUPPER
	RET
