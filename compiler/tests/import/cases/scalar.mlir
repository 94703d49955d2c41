!V = tensor<4xf16>
!B = tensor<4xi1>
!I = tensor<4xi32>

// RUN comparisons: 1 2 3 nan | 2 2 2 2 -> 1 0 0 0 | 0 1 1 1 | 1 0 1 0 | 0 0 0 1 | 1 1 1 0 | 1 2 2 2
func.func @comparisons(%a: !V, %b: !V) -> (!B, !B, !B, !B, !B, !V) {
  %0 = arith.cmpf olt, %a, %b : !V
  %1 = arith.cmpf uge, %a, %b : !V
  %2 = arith.cmpf one, %a, %b : !V
  %3 = arith.cmpf uno, %a, %b : !V
  %true = arith.constant dense<true> : !B
  %4 = arith.xori %3, %true : !B
  %5 = arith.select %0, %a, %b : !B, !V
  return %0, %1, %2, %3, %4, %5 : !B, !B, !B, !B, !B, !V
}

func.func private @twice(%x: f32) -> f32 {
  %y = arith.addf %x, %x fastmath<fast> : f32
  return %y : f32
}

// RUN calls: 3 -> 12 | 9
func.func @calls(%x: f16) -> (f16, f32) {
  %wide = arith.extf %x : f16 to f32
  %a = call @twice(%wide) : (f32) -> f32
  %b = func.call @twice(%a) : (f32) -> f32
  %0 = arith.truncf %b to_nearest_even : f32 to f16
  %two = arith.constant 2 : i64
  %1 = math.fpowi %wide, %two : f32, i64
  return %0, %1 : f16, f32
}

// RUN integers: -7 -1 0 7 -> -3 0 0 3 | -4 -1 0 3 | -1 -1 0 1 | 249 255 0 7 | -1 -1 0 0 | 0 0 1 0
func.func @integers(%bytes: tensor<4xi8>) -> (!I, !I, !I, !I, !I, !B) {
  %x = arith.extsi %bytes : tensor<4xi8> to !I
  %two = arith.constant dense<2> : !I
  %zero = arith.constant dense<0> : !I
  %0 = arith.divsi %x, %two : !I
  %1 = arith.floordivsi %x, %two : !I
  %2 = arith.remsi %x, %two : !I
  %3 = arith.extui %bytes : tensor<4xi8> to !I
  %negative = arith.cmpi slt, %x, %zero : !I
  %4 = arith.extsi %negative : !B to !I
  %5 = arith.cmpi ult, %x, %two : !I
  return %0, %1, %2, %3, %4, %5 : !I, !I, !I, !I, !I, !B
}

// RUN constants_wrap: -> -56 | 78 | 4 | 2
func.func @constants_wrap() -> (i8, i8, i8, index) {
  %hundred = arith.constant 100 : i8
  %two = arith.constant 2 : i8
  %0 = arith.addi %hundred, %hundred overflow<none> : i8
  %minus = arith.constant -100 : i8
  %1 = arith.divui %minus, %two : i8
  %2 = arith.andi %hundred, %minus : i8
  %back = arith.constant -7 : index
  %3 = affine.apply affine_map<(i) -> (i mod 3)>(%back)
  return %0, %1, %2, %3 : i8, i8, i8, index
}

// RUN count: 1 -2 3 4 -> 3
func.func @count(%a: !V) -> tensor<i64> {
  %zero = arith.constant dense<0.0> : !V
  %none = arith.constant dense<0> : tensor<i64>
  %positive = arith.cmpf ogt, %a, %zero : !V
  %0 = linalg.reduce ins(%positive : !B) outs(%none : tensor<i64>) dimensions = [0] (%x: i1, %out: i64) {
    %one = arith.extui %x : i1 to i64
    %sum = arith.addi %one, %out : i64
    linalg.yield %sum : i64
  }
  return %0 : tensor<i64>
}
