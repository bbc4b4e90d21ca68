//go:build !purego

#include "textflag.h"
#include "go_asm.h"

// func addAVX2(runs, weights []byte, sums []int64, scale int64, dirty []bool)
//
//	R8  the next run     R9  the end of the runs   SI  the next weight
//	R10 sums             R11 dirty                 DI  the next sum
//	DX  scale, and Y0 four of it                   CX  the nodes left in the run
TEXT ·addAVX2(SB), NOSPLIT, $0-104
	MOVQ         runs_base+0(FP), R8
	MOVQ         runs_len+8(FP), R9
	ADDQ         R8, R9
	MOVQ         weights_base+24(FP), SI
	MOVQ         sums_base+48(FP), R10
	MOVQ         scale+72(FP), DX
	MOVQ         dirty_base+80(FP), R11
	VMOVQ        DX, X0
	VPBROADCASTQ X0, Y0

run:
	MOVL    (R8), AX
	MOVWQZX 4(R8), CX
	ADDQ    $const_runBytes, R8
	LEAQ    (R10)(AX*8), DI

	// Mark the chunks from AX to BX. Two at most need no second pass.
	LEAQ -1(AX)(CX*1), BX
	SHRQ $const_ChunkShift, AX
	SHRQ $const_ChunkShift, BX
	MOVB $1, (R11)(BX*1)

mark:
	MOVB $1, (R11)(AX*1)
	INCQ AX
	CMPQ AX, BX
	JLT  mark

	SUBQ $4, CX
	JLT  tail

four:
	VPMOVZXWQ (SI), Y1
	VPMULDQ   Y0, Y1, Y1
	VPADDQ    (DI), Y1, Y1
	VMOVDQU   Y1, (DI)
	ADDQ      $8, SI
	ADDQ      $32, DI
	SUBQ      $4, CX
	JGE       four

tail:
	// A Propagator leaves one only at the very end of a level.
	ADDQ $4, CX
	JZ   next

one:
	MOVWQZX (SI), AX
	IMULQ   DX, AX
	ADDQ    AX, (DI)
	ADDQ    $2, SI
	ADDQ    $8, DI
	DECQ    CX
	JNZ     one

next:
	CMPQ R8, R9
	JB   run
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
