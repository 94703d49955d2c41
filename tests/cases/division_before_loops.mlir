// 49 * (1 / 49) is just below 1, so a division whose result a loop truncates is not rewritten.
// input: 49, 48
// input: 0, 0
// expect: 1, 1
// share: 0
func.func @kernel(%x: tensor<2xf16>, %bins: memref<2xf16>) {
  %divisor = arith.constant dense<49.0> : tensor<2xf16>
  %one = arith.constant 1.0 : f16
  %quotient = arith.divf %x, %divisor : tensor<2xf16>
  affine.for %i = 0 to 2 {
    %value = tensor.extract %quotient[%i] : tensor<2xf16>
    %whole = arith.fptosi %value : f16 to i32
    %bin = arith.index_cast %whole : i32 to index
    %old = memref.load %bins[%bin] : memref<2xf16>
    %new = arith.addf %old, %one : f16
    memref.store %new, %bins[%bin] : memref<2xf16>
  }
  return
}
