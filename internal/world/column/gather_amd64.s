//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func addAtAVX512(dst *float64, indexes *uint32, count int, c Column, scale float64) (left int)
//
// Each turn takes those of the next eight indexes that are in the first one's chunk.
TEXT ·addAtAVX512(SB), NOSPLIT, $0-64
	MOVQ         dst+0(FP), DI
	MOVQ         indexes+8(FP), SI
	MOVQ         count+16(FP), CX
	MOVQ         c_base+24(FP), R8
	MOVQ         c_len+32(FP), R9
	VBROADCASTSD scale+48(FP), Z7
	MOVL         $(const_ChunkLen-1), AX
	VPBROADCASTD AX, Y6
	MOVL         $8, R10
	MOVL         $0xff, R11

next:
	MOVL    (SI), AX
	SHRL    $const_ChunkShift, AX
	CMPQ    AX, R9
	JCC     done
	MOVQ    (R8)(AX*8), BX
	MOVQ    CX, DX
	CMPQ    DX, R10
	CMOVQHI R10, DX
	BZHIL   DX, R11, DX
	KMOVB   DX, K1

	VMOVDQU32.Z  (SI), K1, Y0
	VPBROADCASTD (SI), Y1
	VPXOR        Y0, Y1, Y1
	VPCMPUD      $2, Y6, Y1, K1, K2
	KMOVB        K2, DX
	NOTL         DX
	TZCNTL       DX, DX
	BZHIL        DX, R11, AX
	KMOVB        AX, K1
	KMOVB        AX, K2

	MOVBLZX      Chunk_width(BX), AX
	VPBROADCASTD AX, Y1
	VPAND        Y6, Y0, Y0
	VPMULLW      Y1, Y0, Y0
	MOVBLZX      Chunk_shift(BX), AX
	VMOVQ        AX, X3
	MOVQ         Chunk_data(BX), AX
	VPXOR        X2, X2, X2
	VPGATHERDQ   const_chunkHeader(AX)(Y0*1), K2, Z2
	VPANDQ.BCST  Chunk_mask(BX), Z2, Z2
	VPSLLQ       X3, Z2, Z2
	VPADDQ.BCST  Chunk_base(BX), Z2, Z2
	VCVTQQ2PD    Z2, Z2
	VMULPD       Z7, Z2, Z2
	VADDPD       (DI), Z2, K1, Z2
	VMOVUPD      Z2, K1, (DI)

	LEAQ (SI)(DX*4), SI
	LEAQ (DI)(DX*8), DI
	SUBQ DX, CX
	JNE  next

done:
	MOVQ CX, left+56(FP)
	VZEROUPPER
	RET
