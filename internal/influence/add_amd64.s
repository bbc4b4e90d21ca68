//go:build !purego

#include "textflag.h"
#include "go_asm.h"

// func addAVX2(m Map, sums []int64, scale int64, dirty []bool)
//
//	SI the next block   R9 the end of the blocks   R10 sums   R11 dirty   Y0 four of scale
TEXT ·addAVX2(SB), NOSPLIT, $0-80
	MOVQ         m_base+0(FP), SI
	MOVQ         m_len+8(FP), R9
	ADDQ         SI, R9
	MOVQ         sums_base+24(FP), R10
	MOVQ         dirty_base+56(FP), R11
	VPBROADCASTQ scale+48(FP), Y0

block:
	MOVL      (SI), AX
	ANDL      $const_numberMask, AX
	MOVL      AX, BX
	SHLQ      $(const_blockShift+3), AX
	SHRL      $(const_ChunkShift-const_blockShift), BX
	ADDQ      R10, AX
	VPMOVZXWQ const_numberBytes(SI), Y1
	VPMOVZXWQ (const_numberBytes+8)(SI), Y2
	VPMULDQ   Y0, Y1, Y1
	VPMULDQ   Y0, Y2, Y2
	VPADDQ    (AX), Y1, Y1
	VPADDQ    32(AX), Y2, Y2
	VMOVDQU   Y1, (AX)
	VMOVDQU   Y2, 32(AX)
	MOVB      $1, (R11)(BX*1)
	ADDQ      $const_blockBytes, SI
	CMPQ      SI, R9
	JB        block
	VZEROUPPER
	RET

// func prefetch(data []byte)
TEXT ·prefetch(SB), NOSPLIT, $0-24
	MOVQ data_base+0(FP), SI
	MOVQ data_len+8(FP), CX
	ADDQ SI, CX
	ANDQ $-64, SI

line:
	PREFETCHT0 (SI)
	ADDQ       $64, SI
	CMPQ       SI, CX
	JB         line
	RET
