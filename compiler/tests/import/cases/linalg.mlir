!V = tensor<2xf16>
!W = tensor<3xf16>
!M = tensor<2x3xf16>
!T = tensor<3x2xf16>
!Q = tensor<2x2xf16>
!S = tensor<f16>
#ij = affine_map<(i, j) -> (i, j)>
#i = affine_map<(i, j) -> (i)>
#j = affine_map<(i, j) -> (j)>
#each = affine_map<(i) -> (i)>
#one = affine_map<(i) -> ()>
#total = {indexing_maps = [#each, #one], iterator_types = ["reduction"]}

// RUN products: 1 2 3 4 5 6 | 1 0 -1 | 10 20 | 100 -> 8 18 | 91 120 149 | 102
func.func @products(%m: !M, %w: !W, %v: !V, %s: !S) -> (!V, !W, !S) {
  %0 = linalg.matvec ins(%m, %w : !M, !W) outs(%v : !V) -> !V
  %1 = linalg.vecmat ins(%v, %m : !V, !M) outs(%w : !W) -> !W
  %2 = linalg.dot ins(%w, %w : !W, !W) outs(%s : !S) -> !S
  return %0, %1, %2 : !V, !W, !S
}

// RUN matmuls: 1 2 3 4 | 5 6 7 8 -> 19 22 43 50 | 17 23 39 53 | 19 43 22 50
func.func @matmuls(%a: !Q, %b: !Q) -> (tensor<2x2xf32>, !Q, !Q) {
  %wide = arith.constant dense<0.0> : tensor<2x2xf32>
  %zero = arith.constant dense<0.0> : !Q
  %0 = linalg.matmul ins(%a, %b : !Q, !Q) outs(%wide : tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
         ins(%a, %b : !Q, !Q) outs(%zero : !Q) -> !Q
  %2 = linalg.contract indexing_maps = [affine_map<(k, m, n) -> (m, k)>, affine_map<(k, m, n) -> (k, n)>, affine_map<(k, m, n) -> (n, m)>]
         ins(%a, %b : !Q, !Q) outs(%zero : !Q) -> !Q
  return %0, %1, %2 : tensor<2x2xf32>, !Q, !Q
}

// RUN batches: 1 2 3 4 5 6 7 8 | 1 0 0 -1 -> 7 10 15 22 67 78 91 106 | 1 3 -6 -8 | 1 2 -7 -8 | 74 88 106 128
!B = tensor<2x2x2xf16>
func.func @batches(%a: !B, %x: !Q) -> (!B, !Q, !Q, !Q) {
  %zeros = arith.constant dense<0.0> : !B
  %zero = arith.constant dense<0.0> : !Q
  %0 = linalg.batch_matmul ins(%a, %a : !B, !B) outs(%zeros : !B) -> !B
  %1 = linalg.batch_matvec ins(%a, %x : !B, !Q) outs(%zero : !Q) -> !Q
  %2 = linalg.batch_vecmat ins(%x, %a : !Q, !B) outs(%zero : !Q) -> !Q
  %3 = linalg.batch_reduce_matmul ins(%a, %a : !B, !B) outs(%zero : !Q) -> !Q
  return %0, %1, %2, %3 : !B, !Q, !Q, !Q
}

// RUN movement: 1 2 3 4 5 6 | 7 8 | 9 -> 1 4 2 5 3 6 | 7 7 7 8 8 8 | 9 9 | 1 3 5 2 4 6 | 7 8
func.func @movement(%m: !M, %v: !V, %s: f16) -> (!T, !M, !V, tensor<2x1x3xf16>, !V) {
  %t = tensor.empty() : !T
  %0 = linalg.transpose ins(%m : !M) outs(%t : !T) permutation = [1, 0]
  %1 = linalg.broadcast ins(%v : !V) outs(%m : !M) dimensions = [1]
  %2 = linalg.fill ins(%s : f16) outs(%v : !V) -> !V
  %shape = arith.constant dense<[1, 3, 2]> : tensor<3xi64>
  %cube = tensor.reshape %m(%shape) : (!M, tensor<3xi64>) -> tensor<1x3x2xf16>
  %e = tensor.empty() : tensor<2x1x3xf16>
  %3 = linalg.transpose ins(%cube : tensor<1x3x2xf16>) outs(%e : tensor<2x1x3xf16>) permutation = [2, 0, 1]
  %4 = linalg.copy ins(%v : !V) outs(%2 : !V) -> !V
  return %0, %1, %2, %3, %4 : !T, !M, !V, tensor<2x1x3xf16>, !V
}

// RUN named: 4 -2 | 1 8 -> 3 -10 | 4 -0.25 | 4 8 | 16 4 | 0.25 -0.5 | -4 2 | 4 -16 | 5 6 12 -1 6 -1
func.func @named(%a: !V, %b: !V) -> (!V, !V, !V, !V, !V, !V, !V, !M) {
  %e = tensor.empty() : !V
  %0 = linalg.sub ins(%a, %b : !V, !V) outs(%e : !V) -> !V
  %1 = linalg.div ins(%a, %b : !V, !V) outs(%e : !V) -> !V
  %2 = linalg.max ins(%a, %b : !V, !V) outs(%e : !V) -> !V
  %3 = linalg.square ins(%a : !V) outs(%e : !V) -> !V
  %4 = linalg.reciprocal ins(%a : !V) outs(%e : !V) -> !V
  %5 = linalg.negf ins(%a : !V) outs(%e : !V) -> !V
  %6 = linalg.elementwise kind=#linalg.elementwise_kind<mul> ins(%a, %b : !V, !V) outs(%e : !V) -> !V
  %m = arith.constant dense<[[1.0, 2.0, 8.0], [1.0, 8.0, 1.0]]> : !M
  %7 = linalg.elementwise kind=#linalg.elementwise_kind<add> indexing_maps = [#ij, #i, #ij] ins(%m, %a : !M, !V) outs(%m : !M) -> !M
  return %0, %1, %2, %3, %4, %5, %6, %7 : !V, !V, !V, !V, !V, !V, !V, !M
}

// RUN map_and_reduce: 1 2 3 4 5 6 | 10 20 | 1 2 3 -> 0 0 | 4 5 | 6 9 12 | 60 2400
func.func @map_and_reduce(%m: !M, %v: !V, %w: !W) -> (!V, !V, !W, !V) {
  %0 = linalg.map { arith.subf } ins(%v, %v : !V, !V) outs(%v : !V)
  %d = linalg.reduce { arith.subf } ins(%m : !M) outs(%v : !V) dimensions = [1]
  %1 = linalg.map ins(%d : !V) outs(%v : !V) (%x: f16, %out: f16) {
    %y = math.absf %x : f16
    linalg.yield %y : f16
  }
  %2 = linalg.reduce { arith.addf {fastmath = #arith.fastmath<fast>} } ins(%m : !M) outs(%w : !W) dimensions = [0]
  %3 = linalg.reduce ins(%m : !M) outs(%v : !V) dimensions = [1] (%x: f16, %out: f16) {
    %y = arith.mulf %x, %out : f16
    linalg.yield %y : f16
  }
  return %0, %1, %2, %3 : !V, !V, !W, !V
}

// RUN accumulators: 1 5 2 | 3 -> 25 | 33 | 5 | 1
func.func @accumulators(%w: !W, %s: !S) -> (!S, !S, !S, !S) {
  %0 = linalg.generic #total ins(%w : !W) outs(%s : !S) {
  ^bb0(%x: f16, %out: f16):
    %square = arith.mulf %x, %x : f16
    %less = arith.subf %out, %x : f16
    %sum = arith.addf %square, %less : f16
    linalg.yield %sum : f16
  } -> !S
  %1 = linalg.generic #total ins(%w : !W) outs(%s : !S) {
  ^bb0(%x: f16, %out: f16):
    %sum = math.fma %x, %x, %out : f16
    linalg.yield %sum : f16
  } -> !S
  %2:2 = linalg.generic {indexing_maps = [#each, #one, #one], iterator_types = ["reduction"]} ins(%w : !W) outs(%s, %s : !S, !S) {
  ^bb0(%x: f16, %high: f16, %low: f16):
    %above = arith.cmpf ogt, %x, %high : f16
    %max = arith.select %above, %x, %high : f16
    %keep = arith.cmpf ule, %low, %x : f16
    %min = arith.select %keep, %low, %x : f16
    linalg.yield %max, %min : f16, f16
  } -> (!S, !S)
  return %0, %1, %2#0, %2#1 : !S, !S, !S, !S
}

// RUN maps: 1 2 3 4 5 6 -> 5 7 9 | 3 2 1 | 1 1 2 2 3 3 | 0 1 2 10 11 12
func.func @maps(%m: !M) -> (tensor<1x3xf16>, !W, tensor<6xf16>, !M) {
  %zero = arith.constant dense<0.0> : tensor<1x3xf16>
  %0 = linalg.generic {indexing_maps = [#ij, affine_map<(i, j) -> (0, j)>], iterator_types = ["reduction", "parallel"]} ins(%m : !M) outs(%zero : tensor<1x3xf16>) {
  ^bb0(%x: f16, %out: f16):
    %sum = arith.addf %x, %out : f16
    linalg.yield %sum : f16
  } -> tensor<1x3xf16>
  %w = tensor.empty() : !W
  %1 = linalg.generic {indexing_maps = [affine_map<(i) -> (0, -i + 2)>, #each], iterator_types = ["parallel"]} ins(%m : !M) outs(%w : !W) {
  ^bb0(%x: f16, %out: f16):
    linalg.yield %x : f16
  } -> !W
  %long = tensor.empty() : tensor<6xf16>
  %2 = linalg.generic {indexing_maps = [affine_map<(i) -> (0, (i floordiv 2) mod 3)>, #each], iterator_types = ["parallel"]} ins(%m : !M) outs(%long : tensor<6xf16>) {
  ^bb0(%x: f16, %out: f16):
    linalg.yield %x : f16
  } -> tensor<6xf16>
  %3 = linalg.generic {indexing_maps = [affine_map<(j, i) -> (i, j)>], iterator_types = ["parallel", "parallel"]} outs(%m : !M) attrs = {other.note} {
  ^bb0(%out: f16):
    %j = linalg.index 0 : index
    %i = linalg.index 1 : index
    %flat = affine.apply affine_map<(i)[j] -> (i * 10 + j)>(%i)[%j]
    %whole = arith.index_cast %flat : index to i32
    %x = arith.sitofp %whole : i32 to f16
    linalg.yield %x : f16
  } -> !M
  return %0, %1, %2, %3 : tensor<1x3xf16>, !W, tensor<6xf16>, !M
}

// RUN windows: 1 2 3 4 5 6 7 8 9 | 1 0 0 10 -> 51 62 84 95 | 91 | 12 16 24 28 | 5 6 8 9 | 51 62 84 95 | 101 134
!I = tensor<1x1x3x3xf16>
!O = tensor<1x1x2x2xf16>
func.func @windows(%image: !I, %k: !O) -> (!O, tensor<1x1x1x1xf16>, !O, !O, !O, tensor<1x1x2xf16>) {
  %zero = arith.constant dense<0.0> : !O
  %point = arith.constant dense<0.0> : tensor<1x1x1x1xf16>
  %window = tensor.empty() : !Q
  %0 = linalg.conv_2d_nchw_fchw ins(%image, %k : !I, !O) outs(%zero : !O) -> !O
  %1 = linalg.conv_2d_nchw_fchw {dilations = dense<2> : vector<2xi64>} ins(%image, %k : !I, !O) outs(%point : tensor<1x1x1x1xf16>) -> tensor<1x1x1x1xf16>
  %2 = linalg.pooling_nchw_sum ins(%image, %window : !I, !Q) outs(%zero : !O) -> !O
  %3 = linalg.pooling_nchw_max {strides = dense<[1, 1]> : tensor<2xi64>} ins(%image, %window : !I, !Q) outs(%zero : !O) -> !O
  %plane = tensor.collapse_shape %k [[0, 1], [2], [3]] : !O into tensor<1x2x2xf16>
  %4 = linalg.depthwise_conv_2d_nchw_chw ins(%image, %plane : !I, tensor<1x2x2xf16>) outs(%zero : !O) -> !O
  %line = tensor.collapse_shape %image [[0], [1], [2, 3]] : !I into tensor<1x1x9xf16>
  %taps = tensor.collapse_shape %k [[0], [1], [2, 3]] : !O into tensor<1x1x4xf16>
  %start = arith.constant dense<60.0> : tensor<1x1x2xf16>
  %5 = linalg.conv_1d_ncw_fcw {strides = dense<3> : vector<1xi64>} ins(%line, %taps : tensor<1x1x9xf16>, tensor<1x1x4xf16>) outs(%start : tensor<1x1x2xf16>) -> tensor<1x1x2xf16>
  return %0, %1, %2, %3, %4, %5 : !O, tensor<1x1x1x1xf16>, !O, !O, !O, tensor<1x1x2xf16>
}

// RUN softmax: 1 0 7 1 -inf 7 -> 0.5 1 0.5 0.5 0 0.5
func.func @softmax(%m: !M) -> !M {
  %0 = linalg.softmax dimension(0) ins(%m : !M) outs(%m : !M) -> !M
  return %0 : !M
}
