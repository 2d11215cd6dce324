//go:build !purego

#include "textflag.h"

// TAP looks up the 32 bytes at base+AX in the tables low and high, and leaves
// the groups that allow each of them in out.
#define TAP(base, low, high, out) \
	VMOVDQU (base)(AX*1), out; \
	VPSRLW  $4, out, Y10;      \
	VPAND   Y8, out, out;      \
	VPAND   Y8, Y10, Y10;      \
	VPSHUFB out, low, out;     \
	VPSHUFB Y10, high, Y10;    \
	VPAND   Y10, out, out

// func nextBlock(tables *[taps]halves, offsets *[taps]int, text []byte, limit int, groups *[blockLen]byte) (start int, places uint32)
TEXT ·nextBlock(SB), NOSPLIT, $0-68
	// Y0 to Y7 are the tables, Y8 is the mask for half a byte, and Y9 is zero.
	MOVQ           tables+0(FP), AX
	VBROADCASTI128 0(AX), Y0
	VBROADCASTI128 16(AX), Y1
	VBROADCASTI128 32(AX), Y2
	VBROADCASTI128 48(AX), Y3
	VBROADCASTI128 64(AX), Y4
	VBROADCASTI128 80(AX), Y5
	VBROADCASTI128 96(AX), Y6
	VBROADCASTI128 112(AX), Y7
	MOVQ           $15, AX
	VMOVQ          AX, X8
	VPBROADCASTB   X8, Y8
	VPXOR          Y9, Y9, Y9

	// R8 to R11 are the text as each tap sees it.
	MOVQ offsets+8(FP), AX
	MOVQ text_base+16(FP), SI
	MOVQ 0(AX), R8
	MOVQ 8(AX), R9
	MOVQ 16(AX), R10
	MOVQ 24(AX), R11
	ADDQ SI, R8
	ADDQ SI, R9
	ADDQ SI, R10
	ADDQ SI, R11

	// AX is the start of the block, and CX the highest that has another after it.
	XORQ AX, AX
	MOVQ limit+40(FP), CX
	SUBQ $32, CX

block:
	TAP(R8, Y0, Y1, Y11)
	TAP(R9, Y2, Y3, Y12)
	TAP(R10, Y4, Y5, Y13)
	TAP(R11, Y6, Y7, Y14)
	VPAND  Y12, Y11, Y11
	VPAND  Y14, Y13, Y13
	VPAND  Y13, Y11, Y11
	VPTEST Y11, Y11
	JNZ    done
	CMPQ   AX, CX
	JGT    done
	ADDQ   $32, AX
	JMP    block

done:
	MOVQ      groups+48(FP), DI
	VMOVDQU   Y11, (DI)
	VPCMPEQB  Y9, Y11, Y11
	VPMOVMSKB Y11, DX
	NOTL      DX
	VZEROUPPER
	MOVQ      AX, start+56(FP)
	MOVL      DX, places+64(FP)
	RET
