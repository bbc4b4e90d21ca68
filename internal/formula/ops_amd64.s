//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// EACH runs an operation on Y0 and Y1, which leaves its result in Y0, over all the values, and returns.
#define EACH(name, operation) \
name:                       \
	VMOVUPD (DI)(CX*8), Y0 \
	VMOVUPD (SI)(CX*8), Y1 \
	operation              \
	VMOVUPD Y0, (DI)(CX*8) \
	ADDQ    $const_lanes, CX \
	JNE     name           \
	VZEROUPPER             \
	RET

#define SATURATE VMINPD Y4, Y0, Y0; VMAXPD Y5, Y0, Y0
#define SUM VADDPD Y1, Y0, Y0; SATURATE
#define DIFFERENCE VSUBPD Y1, Y0, Y0; SATURATE
#define PRODUCT VMULPD Y1, Y0, Y0; SATURATE
#define QUOTIENT VDIVPD Y1, Y0, Y0; SATURATE; VCMPPD $0, Y3, Y1, Y1; VANDNPD Y0, Y1, Y0

// Of two zeros these instructions give the second, so both orders are needed for the sign that Go gives.
#define LESSER VMINPD Y0, Y1, Y2; VMINPD Y1, Y0, Y0; VORPD Y2, Y0, Y0
#define GREATER VMAXPD Y0, Y1, Y2; VMAXPD Y1, Y0, Y0; VANDPD Y2, Y0, Y0

// func binaryAVX2(op opcode, a, b *float64, count int, most float64)
TEXT ·binaryAVX2(SB), NOSPLIT, $0-40
	MOVBLZX      op+0(FP), AX
	MOVQ         a+8(FP), DI
	MOVQ         b+16(FP), SI
	MOVQ         count+24(FP), CX
	VBROADCASTSD most+32(FP), Y4
	VXORPD       Y3, Y3, Y3
	VSUBPD       Y4, Y3, Y5
	LEAQ         (DI)(CX*8), DI
	LEAQ         (SI)(CX*8), SI
	NEGQ         CX
	CMPL         AX, $const_opMul
	JEQ          multiply
	CMPL         AX, $const_opMin
	JEQ          least
	CMPL         AX, $const_opAdd
	JEQ          add
	CMPL         AX, $const_opSub
	JEQ          subtract
	CMPL         AX, $const_opDiv
	JEQ          divide
	EACH(greatest, GREATER)
	EACH(least, LESSER)
	EACH(add, SUM)
	EACH(subtract, DIFFERENCE)
	EACH(multiply, PRODUCT)
	EACH(divide, QUOTIENT)

// func fillAVX2(a *float64, count int, value float64)
TEXT ·fillAVX2(SB), NOSPLIT, $0-24
	MOVQ         a+0(FP), DI
	MOVQ         count+8(FP), CX
	VBROADCASTSD value+16(FP), Y0

next:
	VMOVUPD Y0, (DI)
	ADDQ    $(8*const_lanes), DI
	SUBQ    $const_lanes, CX
	JNE     next
	VZEROUPPER
	RET
