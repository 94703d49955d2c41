// The source rounds 683 * 3 + 1 = 2050 once. The device would round 2049 to 2048 first, and nine
// further products could amplify that error.
// input: 683, 1
// input: 3, 1
// input: 1, 1
// input: 1, 0, 0, 1
// expect: 2050, 2
// share: 0.5
!vector = tensor<2xf16>
!wide = tensor<2xf32>
!matrix = tensor<2x2xf16>

func.func private @layer(%w: !matrix, %x: !vector) -> !vector {
  %zero = arith.constant dense<0.0> : !vector
  %y = linalg.matvec ins(%w, %x : !matrix, !vector) outs(%zero : !vector) -> !vector
  return %y : !vector
}

func.func @deep(%x: !vector, %scale: !vector, %bias: !vector, %w: !matrix) -> !vector {
  %wide_x = arith.extf %x : !vector to !wide
  %wide_scale = arith.extf %scale : !vector to !wide
  %wide_bias = arith.extf %bias : !vector to !wide
  %scaled = arith.mulf %wide_x, %wide_scale : !wide
  %shifted = arith.addf %scaled, %wide_bias : !wide
  %y0 = arith.truncf %shifted : !wide to !vector
  %y1 = func.call @layer(%w, %y0) : (!matrix, !vector) -> !vector
  %y2 = func.call @layer(%w, %y1) : (!matrix, !vector) -> !vector
  %y3 = func.call @layer(%w, %y2) : (!matrix, !vector) -> !vector
  %y4 = func.call @layer(%w, %y3) : (!matrix, !vector) -> !vector
  %y5 = func.call @layer(%w, %y4) : (!matrix, !vector) -> !vector
  %y6 = func.call @layer(%w, %y5) : (!matrix, !vector) -> !vector
  %y7 = func.call @layer(%w, %y6) : (!matrix, !vector) -> !vector
  %y8 = func.call @layer(%w, %y7) : (!matrix, !vector) -> !vector
  %y9 = func.call @layer(%w, %y8) : (!matrix, !vector) -> !vector
  return %y9 : !vector
}
