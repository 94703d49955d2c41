// relu(a * b + c) on a million elements. The three ops fuse into one launch.
!vector = tensor<1048576xf16>
func.func @residual(%a: !vector, %b: !vector, %c: !vector) -> !vector {
  %zero = arith.constant dense<0.0> : !vector
  %product = arith.mulf %a, %b : !vector
  %sum = arith.addf %product, %c : !vector
  %result = arith.maximumf %sum, %zero : !vector
  return %result : !vector
}
