//go:build !purego

#include "textflag.h"
#include "go_asm.h"

// Each lane has one point and its cell. DI is the batch, and CX the first lane's index in it.

#define CELL(lane) MOVQ (wideBatch_packed+8*(lane))(DI)(CX*8), AX

// ROW loads 16 bytes from each of four cells, which are four lanes apart.
#define ROW(offset, lane, low, all) \
	CELL(lane)                             \
	VMOVDQU32    offset(AX), low           \
	CELL(lane+4)                           \
	VINSERTI32X4 $1, offset(AX), all, all  \
	CELL(lane+8)                           \
	VINSERTI32X4 $2, offset(AX), all, all  \
	CELL(lane+12)                          \
	VINSERTI32X4 $3, offset(AX), all, all

// WORDS loads the four words at an offset in each lane's cell.
#define WORDS(offset, a, b, c, d) \
	ROW(offset, 0, X0, Z0) \
	ROW(offset, 1, X1, Z1) \
	ROW(offset, 2, X2, Z2) \
	ROW(offset, 3, X3, Z3) \
	VPUNPCKLDQ  Z1, Z0, Z4 \
	VPUNPCKHDQ  Z1, Z0, Z5 \
	VPUNPCKLDQ  Z3, Z2, Z6 \
	VPUNPCKHDQ  Z3, Z2, Z7 \
	VPUNPCKLQDQ Z6, Z4, a  \
	VPUNPCKHQDQ Z6, Z4, b  \
	VPUNPCKLQDQ Z7, Z5, c  \
	VPUNPCKHQDQ Z7, Z5, d

// QUANTA replaces one coordinate of the cells' origins with the points' distances from it.
#define QUANTA(field, low, all) \
	VEXTRACTF64X4 $1, all, Y1                       \
	VCVTPS2PD     low, Z0                           \
	VCVTPS2PD     Y1, Z1                            \
	VMOVUPD       field(DI)(CX*8), Z2               \
	VMOVUPD       (field+64)(DI)(CX*8), Z3          \
	VSUBPD        Z0, Z2, Z0                        \
	VSUBPD        Z1, Z3, Z1                        \
	VCVTPD2PS     Z0, Y0                            \
	VCVTPD2PS     Z1, Y1                            \
	VINSERTF64X4  $1, Y1, Z0, Z0                    \
	VMULPS.BCST   wideBatch_perUnit(DI), Z0, all

// EDGE tests the edge from a to b, which are pairs of int16s counted from the point, in the lanes that have it.
// In the others a is b. Z8 has the margin twice, Z9 and Z10 the two least squared distances, Z11 the
// nearest node and Z24 the exit. K2 has the lanes that are sure, and K3 those that are outside.
#define EDGE(a, b, node, has) \
	VPROLD    $16, b, Z0          \
	VPMULLW   Z31, Z0, Z0         \
	VPMADDWD  a, Z0, Z0           \
	VPMOVD2M  Z0, K7              \
	VMOVDQA32 node, K7, Z24       \
	KORW      K7, K3, K3          \
	VPSUBW    a, b, Z1            \
	VPABSW    Z1, Z1              \
	VPMADDWD  Z8, Z1, Z1          \
	VPCMPD    $5, Z1, Z0, K2, K2  \
	VPADDW    a, b, Z1            \
	VPMADDWD  Z1, Z1, Z1          \
	VPCMPUD   $1, Z9, Z1, has, K7 \
	VMOVDQA32 node, K7, Z11       \
	VPMAXUD   Z1, Z9, Z0          \
	VPMINUD   Z0, Z10, has, Z10   \
	VPMINUD   Z1, Z9, has, Z9

// CORNER makes a corner relative to the point in Z0, or the first corner if the outline is too short to have it.
#define CORNER(index, corner, has) \
	MOVL         $index, AX        \
	VPBROADCASTD AX, Z1            \
	VPCMPD       $6, Z1, Z25, has  \
	VPSUBW       Z0, corner, Z1    \
	VPBLENDMD    Z1, Z12, has, corner

#define CONSTANT(value, register) \
	MOVL         value, AX \
	VPBROADCASTD AX, register

#define FETCH(lane) \
	CELL(lane) \
	PREFETCHT0 (AX)

#define FETCH4(lane) FETCH(lane); FETCH(lane+1); FETCH(lane+2); FETCH(lane+3)
#define FETCH16(lane) FETCH4(lane); FETCH4(lane+4); FETCH4(lane+8); FETCH4(lane+12)

// func testAVX512(b *wideBatch, n int, v *verdicts)
TEXT ·testAVX512(SB), NOSPLIT, $0-24
	MOVQ b+0(FP), DI
	MOVQ n+8(FP), DX
	MOVQ v+16(FP), SI
	XORL CX, CX
	FETCH16(0)
	FETCH16(const_wideLanes)
	CONSTANT($0xffff0001, Z31) // (1, -1)
	CONSTANT($const_maxQuanta, Z30)
	VCVTDQ2PS Z30, Z30
	CONSTANT($const_nearTie, Z29)
	VCVTDQ2PS Z29, Z29
	CONSTANT($0xffff, Z28)
	CONSTANT($0x7fffffff, Z27)
	JMP  test

sixteen:
	FETCH16(const_wideAhead)
	WORDS(0, Z8, Z9, Z10, Z11)
	WORDS(16, Z12, Z13, Z14, Z15)
	WORDS(32, Z16, Z17, Z18, Z19)
	WORDS(48, Z20, Z21, Z22, Z23)

	// K1 has the points that are near a cell with an outline, and Z25 its count.
	QUANTA(wideBatch_x, Y8, Z8)
	QUANTA(wideBatch_z, Y9, Z9)
	VMULPS    Z8, Z8, Z0
	VMULPS    Z9, Z9, Z1
	VADDPS    Z0, Z1, Z0
	VMULPS    Z30, Z30, Z1
	VCMPPS    $1, Z1, Z0, K1
	VPSLLD    $8, Z11, Z25
	VPSRLD    $24, Z25, Z25
	VPTESTMD  Z25, Z25, K1, K1
	CONSTANT($const_inlineEdges, Z1)
	VPCMPD    $2, Z1, Z25, K1, K1
	VCVTPS2DQ Z8, Z8
	VCVTPS2DQ Z9, Z9
	VPANDD    Z28, Z8, Z8
	VPSLLD    $16, Z9, Z9
	VPORD     Z8, Z9, Z0

	VPSUBW Z0, Z12, Z12
	VPSUBW Z0, Z14, Z14
	VPSUBW Z0, Z16, Z16
	CORNER(3, Z18, K4)
	CORNER(4, Z20, K5)
	CORNER(5, Z22, K6)

	// As in prepare: Z1 is off, and Z2 the distance.
	VMOVUPS     wideBatch_rise(DI)(CX*4), Z0
	VPANDD      Z27, Z0, Z1
	VADDPS.BCST wideBatch_heightError(DI), Z1, Z1
	VADDPS      Z1, Z0, Z2
	VADDPS      Z1, Z2, Z2
	VADDPS.BCST wideBatch_heightError(DI), Z2, Z2
	VCMPPS.BCST $2, wideBatch_vertical(DI), Z1, K1, K2
	VPANDD      Z28, Z11, Z3
	VCVTDQ2PS   Z3, Z3
	VMULPS.BCST wideBatch_clearanceUnit(DI), Z3, Z3
	VADDPS      Z1, Z2, Z1
	VCMPPS      $1, Z3, Z1, K2, K2
	CONSTANT($(const_isFlatAround<<24), Z1)
	VPTESTMD    Z1, Z11, K7
	VCMPPS.BCST $2, wideBatch_flatWithin(DI), Z2, K7, K7
	KNOTW       K7, K7
	VMULPS.BCST.Z wideBatch_perUnit(DI), Z2, K7, Z2
	VADDPS.BCST wideBatch_margin(DI), Z2, Z2
	VMINPS      Z30, Z2, Z2
	VCVTPS2DQ   Z2, Z2
	VPSLLD      $16, Z2, Z8
	VPORD       Z2, Z8, Z8

	VMOVDQA32 Z27, Z9
	VMOVDQA32 Z27, Z10
	KXORW     K3, K3, K3
	EDGE(Z12, Z14, Z13, K1)
	EDGE(Z14, Z16, Z15, K1)
	EDGE(Z16, Z18, Z17, K1)
	EDGE(Z18, Z20, Z19, K4)
	EDGE(Z20, Z22, Z21, K5)
	EDGE(Z22, Z12, Z23, K6)

	VCVTDQ2PS Z9, Z9
	VCVTDQ2PS Z10, Z10
	VSQRTPS   Z9, Z9
	VSQRTPS   Z10, Z10
	VADDPS    Z29, Z9, Z9
	VCMPPS    $1, Z10, Z9, K2, K2
	KANDW     K1, K3, K3
	VMOVDQA32 Z24, K3, Z11
	VMOVDQU32 Z11, wideBatch_nodes(DI)(CX*4)
	KMOVW     K2, verdicts_sure(SI)
	KMOVW     K3, verdicts_outside(SI)
	ADDQ      $2, SI
	ADDQ      $const_wideLanes, CX

test:
	CMPQ CX, DX
	JB   sixteen
	VZEROUPPER
	RET
