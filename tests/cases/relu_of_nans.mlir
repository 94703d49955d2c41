// On a NaN input, the `maxnumf` ReLU falls back to the host; the NaN-propagating `maximumf` does not.
// input: -1, 4
// expect: 0, 2
// expect: NaN, 2
// fallback: 10 NonFinite
// share: 0.6
func.func @kernel(%x: tensor<2xf16>) -> (tensor<2xf16>, tensor<2xf16>) {
  %zero = arith.constant dense<0.0> : tensor<2xf16>
  %root = math.sqrt %x : tensor<2xf16>
  %dropped = arith.maxnumf %root, %zero : tensor<2xf16>
  %kept = arith.maximumf %root, %zero : tensor<2xf16>
  return %dropped, %kept : tensor<2xf16>, tensor<2xf16>
}
