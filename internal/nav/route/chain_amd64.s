//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// PLACE sets Y0 and Y1 to the x and z of the candidates of the station at SI.
#define PLACE \
	VBROADCASTSS station_dx(SI), Y0 \
	VBROADCASTSS station_dz(SI), Y1 \
	VBROADCASTSS station_x(SI), Y4  \
	VBROADCASTSS station_z(SI), Y5  \
	VMULPS       Y15, Y0, Y0        \
	VMULPS       Y15, Y1, Y1        \
	VADDPS       Y4, Y0, Y0         \
	VADDPS       Y5, Y1, Y1

// FROM offers the segments from candidate i, whose x, z and cost are on the stack. lower has the sums
// at half of i plus each lane, and upper gets those at half of one more.
#define FROM(i, lower, upper) \
	VMOVDQU      (4*i+4)(DX), upper \
	VPERMPS      Y3, upper, upper   \
	VBROADCASTSS (4*i)(SP), Y4      \
	VBROADCASTSS (32+4*i)(SP), Y5   \
	VSUBPS       Y4, Y0, Y4         \
	VSUBPS       Y5, Y1, Y5         \
	VMULPS       Y4, Y4, Y4         \
	VMULPS       Y5, Y5, Y5         \
	VADDPS       Y5, Y4, Y4         \
	VSQRTPS      Y4, Y4             \
	VBROADCASTSS (station_rates-station__size+4*i)(SI), Y5 \
	VADDPS       Y2, Y5, Y5         \
	VADDPS       upper, lower, Y6   \
	VADDPS       Y6, Y5, Y5         \
	VMULPS       Y10, Y5, Y5        \
	VMULPS       Y5, Y4, Y4         \
	VBROADCASTSS (64+4*i)(SP), Y5   \
	VADDPS       Y5, Y4, Y4         \
	VPANDN       Y4, Y14, Y4        \
	VPBROADCASTD (8*i)(DX), Y5      \
	VPOR         Y5, Y4, Y4         \
	VPMINUD      Y4, Y9, Y9

// func chooseChainAVX2(stations *station, count int, halves *[16]uint32)
TEXT ·chooseChainAVX2(SB), NOSPLIT, $96-24
	MOVQ         stations+0(FP), SI
	MOVQ         count+8(FP), CX
	MOVQ         halves+16(FP), DX
	MOVQ         $0x0706050403020100, AX
	VMOVQ        AX, X15
	VPMOVZXBD    X15, Y15
	VCVTDQ2PS    Y15, Y15                // each lane's number
	VPBROADCASTD 60(DX), Y14             // the bits that hold a candidate
	VPXOR        Y9, Y9, Y9              // the costs
	PLACE
	DECQ         CX

nextStation:
	VMOVUPS      Y0, (SP)
	VMOVUPS      Y1, 32(SP)
	VMOVUPS      Y9, 64(SP)
	VMOVUPS      station_rates(SI), Y3
	ADDQ         $station__size, SI
	PLACE
	VMOVUPS      station_rates(SI), Y2
	VADDPS       Y2, Y3, Y3
	VBROADCASTSS station_area(SI), Y10
	VPCMPEQD     Y9, Y9, Y9
	VMOVDQU      (DX), Y7
	VPERMPS      Y3, Y7, Y7
	FROM(0, Y7, Y8)
	FROM(1, Y8, Y7)
	FROM(2, Y7, Y8)
	FROM(3, Y8, Y7)
	FROM(4, Y7, Y8)
	FROM(5, Y8, Y7)
	FROM(6, Y7, Y8)
	FROM(7, Y8, Y7)
	VMOVDQU      Y9, station_from(SI)

	// Take the least cost from them all.
	VPANDN     Y9, Y14, Y9
	VPERM2I128 $1, Y9, Y9, Y4
	VPMINUD    Y9, Y4, Y4
	VPSHUFD    $0x4e, Y4, Y5
	VPMINUD    Y5, Y4, Y4
	VPSHUFD    $0xb1, Y4, Y5
	VPMINUD    Y5, Y4, Y4
	VSUBPS     Y4, Y9, Y9
	DECQ       CX
	JNZ        nextStation
	VZEROUPPER
	RET
