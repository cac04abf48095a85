// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Multiplies matrices in oneDNN's generated code, for a second of CPU time. */
#include <stdint.h>
#include <time.h>

#define SIZE 128

int dnnl_sgemm(char transpose_a, char transpose_b, int64_t m, int64_t n, int64_t k, float alpha,
	       const float *a, int64_t a_stride, const float *b, int64_t b_stride, float beta,
	       float *c, int64_t c_stride);

static int multiply(void)
{
	static float a[SIZE * SIZE], b[SIZE * SIZE], c[SIZE * SIZE];

	return dnnl_sgemm('N', 'N', SIZE, SIZE, SIZE, 1, a, SIZE, b, SIZE, 0, c, SIZE);
}

int main(void)
{
	int failed = multiply();

	for (clock_t start = clock(); !failed && clock() - start < CLOCKS_PER_SEC;)
		failed = multiply();
	return failed;
}
