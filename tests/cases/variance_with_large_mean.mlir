// With x = 0 in the padding, (x - 300)^2 would overflow and poison the sum.
!t = tensor<1000xf16>
func.func @kernel(%noise: !t) -> (!t, tensor<f16>) {
  %mean = arith.constant dense<300.0> : !t
  %spread = arith.constant dense<64.0> : !t
  %eighth = arith.constant dense<0.125> : !t
  %start = arith.constant dense<0.0> : tensor<f16>
  %scaled = arith.mulf %noise, %spread : !t
  %x = arith.addf %scaled, %mean : !t
  %deviation = arith.subf %x, %mean : !t
  %square = arith.mulf %deviation, %deviation : !t
  %small = arith.mulf %square, %eighth : !t
  %term = arith.mulf %small, %eighth : !t
  %sum = linalg.reduce { arith.addf } ins(%term : !t) outs(%start : tensor<f16>) dimensions = [0]
  return %x, %sum : !t, tensor<f16>
}
