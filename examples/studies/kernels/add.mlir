// a + b
func.func @add(%a: tensor<?xf16>, %b: tensor<?xf16>) -> tensor<?xf16> {
  %result = arith.addf %a, %b : tensor<?xf16>
  return %result : tensor<?xf16>
}
