// In f16, 0.1 is 0.0999755859375, and so is the constant once it is converted.
// input: 0.1
// expect: 1
// share: 0
func.func @kernel(%x: f16) -> i1 {
  %wide = arith.constant 0.1 : f64
  %tenth = arith.truncf %wide : f64 to f16
  %reached = arith.cmpf oge, %x, %tenth : f16
  return %reached : i1
}
