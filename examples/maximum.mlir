// max(a * b, c), element-wise. It runs entirely on the device on a target with MAX, such as targets/max.toml.
!vector = tensor<4096xf16>
func.func @maximum(%a: !vector, %b: !vector, %c: !vector) -> !vector {
  %product = arith.mulf %a, %b : !vector
  %result = arith.maximumf %product, %c : !vector
  return %result : !vector
}
