//go:build !purego

#include "textflag.h"
#include "go_asm.h"

// SI has the next block, R9 the end of the blocks, and R10 the pages.

// FIND makes (BX)(AX*8) the block's sums, or jumps to done if they have no page.
#define FIND \
	MOVL  (SI), AX              \
	MOVL  AX, BX                \
	ANDL  $const_numberMask, BX \
	SHRL  $const_pageShift, BX  \
	MOVQ  (R10)(BX*8), BX       \
	ANDL  $const_pageMask, AX   \
	SHLL  $const_blockShift, AX \
	TESTQ BX, BX                \
	JZ    done

// func addAVX512(m Map, pages []*Page, scale int64) (left int)
TEXT ·addAVX512(SB), NOSPLIT, $0-64
	MOVQ         m_base+0(FP), SI
	MOVQ         m_len+8(FP), R9
	ADDQ         SI, R9
	MOVQ         pages_base+24(FP), R10
	VPBROADCASTQ scale+48(FP), Z16

block:
	FIND
	VPMOVZXWQ const_numberBytes(SI), Z17
	VPMULDQ   Z16, Z17, Z17
	VPADDQ    (BX)(AX*8), Z17, Z17
	VMOVDQU64 Z17, (BX)(AX*8)
	ADDQ      $const_blockBytes, SI
	CMPQ      SI, R9
	JB        block

done: // registers from 16 up need no VZEROUPPER
	SUBQ SI, R9
	MOVQ R9, left+56(FP)
	RET

// func addAVX2(m Map, pages []*Page, scale int64) (left int)
TEXT ·addAVX2(SB), NOSPLIT, $0-64
	MOVQ         m_base+0(FP), SI
	MOVQ         m_len+8(FP), R9
	ADDQ         SI, R9
	MOVQ         pages_base+24(FP), R10
	VPBROADCASTQ scale+48(FP), Y0

block:
	FIND
	VPMOVZXWQ const_numberBytes(SI), Y1
	VPMOVZXWQ (const_numberBytes+8)(SI), Y2
	VPMULDQ   Y0, Y1, Y1
	VPMULDQ   Y0, Y2, Y2
	VPADDQ    (BX)(AX*8), Y1, Y1
	VPADDQ    32(BX)(AX*8), Y2, Y2
	VMOVDQU   Y1, (BX)(AX*8)
	VMOVDQU   Y2, 32(BX)(AX*8)
	ADDQ      $const_blockBytes, SI
	CMPQ      SI, R9
	JB        block

done:
	VZEROUPPER
	SUBQ SI, R9
	MOVQ R9, left+56(FP)
	RET
