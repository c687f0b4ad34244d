// How a sum becomes an output: scale, bias, residual and activation. The output is a batch of
// matrices of COLUMNS, and the bias and the residual are broadcast to it.

#define FINISH_PARAMETERS OUTPUT(output), INPUT(bias), INPUT(residual)
#define FINISH_ARGUMENTS \
  output_buffer, output_start, bias_buffer, bias_start, residual_buffer, residual_start

// Oclgrind cannot follow `restrict` on a function that is inlined.
#define ARRAY(name) global const char *name##_buffer, ulong name##_start

INLINE void finish(floatv value, uint batch, uint row, int column, ARRAY(output), ARRAY(bias),
                   ARRAY(residual)) {
  const int lanes = LANES(column, COLUMNS);
  value *= SCALE;
#ifdef bias_type
  value += LOAD(bias, IN_MATRICES(bias), bias_column, lanes);
#endif
#ifdef residual_type
  const floatv residual = LOAD(residual, IN_MATRICES(residual), residual_column, lanes);
  value = RESIDUAL_LAST ? ACTIVATION(value) + residual : ACTIVATION(value + residual);
#else
  value = ACTIVATION(value);
#endif
  STORE(output, IN_MATRICES(output), output_column, lanes, value);
}
