// As one FP16 accumulation chain, the sum would stagnate at 2048.
// input: 1, 0.5
// input: 0, 0
// expect: 3000, 1500
func.func @kernel(%x: memref<2xf16>, %y: memref<2xf16>) {
  affine.for %t = 0 to 3000 {
    affine.for %i = 0 to 2 {
      %term = affine.load %x[%i] : memref<2xf16>
      %old = affine.load %y[%i] : memref<2xf16>
      %new = arith.addf %old, %term : f16
      affine.store %new, %y[%i] : memref<2xf16>
    }
  }
  return
}
