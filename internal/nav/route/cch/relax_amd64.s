//go:build !purego

#include "textflag.h"

// func relaxAVX2(costs *float32, by *shortcut, stride int, from *float32, rows int, row *float32, length int, tag shortcut)
TEXT ·relaxAVX2(SB), NOSPLIT, $0-58
	MOVQ         costs+0(FP), DI
	MOVQ         by+8(FP), BX
	MOVQ         stride+16(FP), R8
	MOVQ         from+24(FP), SI
	MOVQ         rows+32(FP), CX
	MOVQ         row+40(FP), DX
	MOVQ         length+48(FP), R9
	MOVWLZX      tag+56(FP), AX
	VMOVD        AX, X5
	VPBROADCASTW X5, X5

nextRow:
	CMPL         (SI), $0x7f800000 // infinity
	JEQ          rowDone
	VBROADCASTSS (SI), Y0
	XORQ         AX, AX

nextLanes:
	VADDPS       (DX)(AX*4), Y0, Y1
	VMOVUPS      (DI)(AX*4), Y2
	VCMPPS       $1, Y2, Y1, Y3       // the new cost is less
	VMINPS       Y2, Y1, Y1
	VMOVUPS      Y1, (DI)(AX*4)
	VEXTRACTF128 $1, Y3, X4
	VPACKSSDW    X4, X3, X3
	VMOVDQU      (BX)(AX*2), X4
	VPBLENDVB    X3, X5, X4, X4
	VMOVDQU      X4, (BX)(AX*2)
	ADDQ         $8, AX
	CMPQ         AX, R9
	JLT          nextLanes

rowDone:
	LEAQ (DI)(R8*4), DI
	LEAQ (BX)(R8*2), BX
	ADDQ $4, SI
	DECQ CX
	JNZ  nextRow
	VZEROUPPER
	RET
