//go:build !purego

#include "textflag.h"
#include "go_asm.h"

// func testAVX2(tests []pointTest, orders *[inlineEdges + 1]laneOrder) (all bool)
//
// Each lane has one edge, and each point in it is a pair of int16s.
//
//	R9 orders     SI  the test   R10 the end of the tests
//	DI the cell   CX  its count  Y13 (1, -1) in each   Y14 nearTie in each
TEXT ·testAVX2(SB), NOSPLIT, $0-33
	MOVQ         orders+24(FP), R9
	MOVQ         tests_base+0(FP), SI
	MOVQ         tests_len+8(FP), R10
	IMULQ        $pointTest__size, R10
	ADDQ         SI, R10
	MOVB         $1, all+32(FP)
	MOVL         $0xffff0001, AX
	VMOVD        AX, X13
	VPBROADCASTD X13, Y13
	MOVL         $const_nearTie, AX
	VMOVD        AX, X14
	VPBROADCASTD X14, Y14
	VCVTDQ2PS    Y14, Y14
	JMP          test

look:
	CMPB    pointTest_result(SI), $const_testPending
	JNE     next
	MOVQ    pointTest_packed(SI), DI
	MOVBLZX packedCell_count(DI), CX
	CMPL    CX, $const_inlineEdges
	JA      long

	// Edges 0 to 3 and 2 to 5 overlap, so that nothing is read past the packed cell.
	VMOVDQU      packedCell_edges(DI), Y0
	VSHUFPS      $0x88, (packedCell_edges+2*packedEdge__size)(DI), Y0, Y0
	VPBROADCASTD pointTest_x(SI), Y1
	VPSUBW       Y1, Y0, Y0
	IMUL3Q       $laneOrder__size, CX, AX
	VMOVDQU      laneOrder_start(R9)(AX*1), Y1
	VMOVDQU      laneOrder_end(R9)(AX*1), Y2
	VPERMD       Y0, Y1, Y1                    // a, from the point
	VPERMD       Y0, Y2, Y2                    // b

	VPSHUFLW  $0xb1, Y2, Y3
	VPSHUFHW  $0xb1, Y3, Y3
	VPSIGNW   Y13, Y3, Y3
	VPMADDWD  Y1, Y3, Y3    // side
	VMOVMSKPS Y3, AX
	MOVB      $const_testOutside, pointTest_result(SI)
	TESTL     AX, AX
	JNZ       lowest

	VPSUBW       Y1, Y2, Y4
	VPABSW       Y4, Y4
	VPBROADCASTW pointTest_margin(SI), Y5
	VPMADDWD     Y5, Y4, Y4
	VPCMPGTD     Y4, Y3, Y4
	VMOVMSKPS    Y4, AX
	MOVB         $const_testUnsure, pointTest_result(SI)
	CMPL         AX, $0xff
	JNE          nonode

	VPADDW     Y1, Y2, Y1
	VPMADDWD   Y1, Y1, Y1
	VCVTDQ2PS  Y1, Y1
	VSQRTPS    Y1, Y1
	VPERM2F128 $1, Y1, Y1, Y2
	VMINPS     Y1, Y2, Y2
	VPERMILPS  $0x4e, Y2, Y3
	VMINPS     Y2, Y3, Y2
	VPERMILPS  $0xb1, Y2, Y3
	VMINPS     Y2, Y3, Y2
	VADDPS     Y14, Y2, Y2
	VCMPPS     $2, Y2, Y1, Y1 // those no further than that
	VMOVMSKPS  Y1, AX
	MOVL       $-1, BX
	SHLL       CX, BX
	NOTL       BX
	ANDL       BX, AX
	MOVB       $const_testInside, pointTest_result(SI)
	LEAL       -1(AX), BX
	TESTL      AX, BX
	JNZ        nonode

lowest:
	BSFL AX, AX
	MOVL (packedCell_edges+packedEdge_node)(DI)(AX*8), AX
	MOVL AX, pointTest_node(SI)

next:
	ADDQ $pointTest__size, SI

test:
	CMPQ SI, R10
	JB   look
	VZEROUPPER
	RET

nonode:
	MOVL $-1, pointTest_node(SI)
	JMP  next

long:
	MOVB $0, all+32(FP)
	JMP  next
