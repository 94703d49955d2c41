// The ops before and after an unsupported op run on the device.
// host: the device has no tanh
// launches: 2
// share: 0.6
!t = tensor<300xf16>
func.func @kernel(%a: !t, %b: !t) -> !t {
  %sum = arith.addf %a, %b : !t
  %squashed = math.tanh %sum : !t
  %gated = arith.mulf %squashed, %a : !t
  return %gated : !t
}
