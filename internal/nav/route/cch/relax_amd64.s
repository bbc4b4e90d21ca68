//go:build !purego

#include "textflag.h"

#define INFINITY $0x7f800000

// func relaxThroughAVX2(costs *cost, hops *hop, length, stride, k int)
TEXT ·relaxThroughAVX2(SB), NOSPLIT, $0-40
	MOVQ  costs+0(FP), DI
	MOVQ  hops+8(FP), BX
	MOVQ  length+16(FP), CX
	MOVQ  stride+24(FP), R8
	MOVQ  k+32(FP), R9
	MOVQ  R9, AX
	IMULQ R8, AX
	LEAQ  (DI)(AX*4), SI    // row k of the costs
	LEAQ  (BX)(AX*4), DX    // and of the hops

nextRow:
	CMPL         (DI)(R9*4), INFINITY
	JEQ          rowDone
	VBROADCASTSS (DI)(R9*4), Y0
	XORQ         AX, AX

nextLanes:
	VADDPS    (SI)(AX*4), Y0, Y1
	VMOVUPS   (DI)(AX*4), Y2
	VPCMPGTD  Y1, Y2, Y3             // the new cost is less
	VPMINSD   Y2, Y1, Y1
	VMOVUPS   Y1, (DI)(AX*4)
	VMOVUPS   (BX)(AX*4), Y4
	VBLENDVPS Y3, (DX)(AX*4), Y4, Y4
	VMOVUPS   Y4, (BX)(AX*4)
	ADDQ      $8, AX
	CMPQ      AX, R8
	JLT       nextLanes

rowDone:
	LEAQ (DI)(R8*4), DI
	LEAQ (BX)(R8*4), BX
	SUBQ R8, CX
	JGT  nextRow
	VZEROUPPER
	RET

// func relaxRowsAVX2(costs *cost, stride int, from *cost, count int, rows *cost)
TEXT ·relaxRowsAVX2(SB), NOSPLIT, $0-40
	MOVQ costs+0(FP), DI
	MOVQ stride+8(FP), R8
	MOVQ from+16(FP), SI
	MOVQ count+24(FP), CX
	MOVQ rows+32(FP), DX

nextRow:
	CMPL         (SI), INFINITY
	JEQ          rowDone
	VBROADCASTSS (SI), Y0
	XORQ         AX, AX

nextLanes:
	VADDPS  (DX)(AX*4), Y0, Y1
	VPMINSD (DI)(AX*4), Y1, Y1
	VMOVUPS Y1, (DI)(AX*4)
	ADDQ    $8, AX
	CMPQ    AX, R8
	JLT     nextLanes

rowDone:
	LEAQ (DX)(R8*4), DX
	ADDQ $4, SI
	DECQ CX
	JNZ  nextRow
	VZEROUPPER
	RET
