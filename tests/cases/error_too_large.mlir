// error: 3: this value takes 1000000000000 elements, and the limit is 2^31
!t = tensor<1000000x1000000xf16>
func.func @kernel(%a: !t) -> !t {
  %doubled = arith.addf %a, %a : !t
  return %doubled : !t
}
