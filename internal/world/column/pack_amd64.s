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

// func scanAVX512(values *[ChunkLen]int64, lanes *scanLanes)
TEXT ·scanAVX512(SB), NOSPLIT, $0-16
	MOVQ         values+0(FP), SI
	MOVQ         lanes+8(FP), DI
	LEAQ         (8*const_ChunkLen)(SI), CX
	VPBROADCASTQ (SI), Z0
	VMOVDQA64    Z0, Z4
	VMOVDQA64    Z0, Z5
	VPXORQ       Z6, Z6, Z6

sixteen:
	VMOVDQU64  (SI), Z1
	VMOVDQU64  64(SI), Z2
	VPMINSQ    Z1, Z2, Z3
	VPMINSQ    Z3, Z4, Z4
	VPMAXSQ    Z1, Z2, Z3
	VPMAXSQ    Z3, Z5, Z5
	VPTERNLOGQ $0x7e, Z0, Z2, Z1 // where the three are not all alike
	VPORQ      Z1, Z6, Z6
	ADDQ       $128, SI
	CMPQ       SI, CX
	JB         sixteen

	VMOVDQU64 Z4, scanLanes_low(DI)
	VMOVDQU64 Z5, scanLanes_high(DI)
	VMOVDQU64 Z6, scanLanes_differing(DI)
	VZEROUPPER
	RET

// EIGHT_VALUES turns the width in DX into the bytes of eight values, and gives K1 a bit for each.
#define EIGHT_VALUES \
	SHLQ  $3, DX     \
	MOVQ  $-1, AX    \
	BZHIQ DX, AX, AX \
	KMOVQ AX, K1

// func narrowAVX512(dst *packBuffer, values *[ChunkLen]int64, low int64, shift, width int, permutation *[64]byte)
TEXT ·narrowAVX512(SB), NOSPLIT, $0-48
	MOVQ         dst+0(FP), DI
	ADDQ         $const_chunkHeader, DI
	MOVQ         values+8(FP), SI
	LEAQ         (8*const_ChunkLen)(SI), CX
	VPBROADCASTQ low+16(FP), Z0
	VPBROADCASTQ shift+24(FP), Z1
	MOVQ         width+32(FP), DX
	MOVQ         permutation+40(FP), AX
	VMOVDQU64    (AX), Z2
	EIGHT_VALUES

eight:
	VMOVDQU64 (SI), Z3
	VPSUBQ    Z0, Z3, Z3
	VPSRLVQ   Z1, Z3, Z3
	VPERMB    Z3, Z2, Z3
	VMOVDQU8  Z3, K1, (DI)
	ADDQ      DX, DI
	ADDQ      $64, SI
	CMPQ      SI, CX
	JB        eight
	VZEROUPPER
	RET

// func addToAVX512(dst *[ChunkLen]int64, c *Chunk, permutation *[64]byte)
TEXT ·addToAVX512(SB), NOSPLIT, $0-24
	MOVQ         dst+0(FP), DI
	LEAQ         (8*const_ChunkLen)(DI), CX
	MOVQ         c+8(FP), BX
	MOVQ         Chunk_data(BX), SI
	ADDQ         $const_chunkHeader, SI
	VPBROADCASTQ Chunk_base(BX), Z0
	MOVBQZX      Chunk_shift(BX), AX
	VPBROADCASTQ AX, Z1
	VPBROADCASTQ Chunk_mask(BX), Z4
	MOVBQZX      Chunk_width(BX), DX
	MOVQ         permutation+16(FP), AX
	VMOVDQU64    (AX), Z2
	EIGHT_VALUES

eight:
	VMOVDQU8.Z (SI), K1, Z3
	VPERMB     Z3, Z2, Z3
	VPANDQ     Z4, Z3, Z3
	VPSLLVQ    Z1, Z3, Z3
	VPADDQ     Z0, Z3, Z3
	VPADDQ     (DI), Z3, Z3
	VMOVDQU64  Z3, (DI)
	ADDQ       DX, SI
	ADDQ       $64, DI
	CMPQ       DI, CX
	JB         eight
	VZEROUPPER
	RET
