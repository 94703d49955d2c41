// 1.5 x - 0.25
func.func @scale_shift(%x: tensor<?xf16>) -> tensor<?xf16> {
  %scale = arith.constant 1.5 : f16
  %shift = arith.constant -0.25 : f16
  %result = linalg.map ins(%x : tensor<?xf16>) outs(%x : tensor<?xf16>)
    (%element: f16, %out: f16) {
      %scaled = arith.mulf %element, %scale : f16
      %shifted = arith.addf %scaled, %shift : f16
      linalg.yield %shifted : f16
    }
  return %result : tensor<?xf16>
}
