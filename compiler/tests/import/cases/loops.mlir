// Loop nests. Those whose names start with `in_order` have loops that cannot be raised.
#tile = affine_map<(i) -> (2, 3 - i)>
#inner = affine_set<(i) : (i - 1 >= 0, 2 - i >= 0)>
!four = memref<4xf16>
!window = memref<?xf16, strided<[1], offset: ?>>

memref.global "private" constant @weights : memref<2xf16> = dense<[1.0, 10.0]> {alignment = 64 : i64}
memref.global "private" @scratch : memref<f16> = uninitialized

// RUN transposed_product: 1 2 3 4 5 6 | 1 10 | 9 9 9 -> 41 52 63
func.func @transposed_product(%a: memref<2x3xf16>, %x: memref<2xf16>, %y: memref<3xf16, "host">) {
  %zero = arith.constant 0.0 : f16
  linalg.fill ins(%zero : f16) outs(%y : memref<3xf16, "host">)
  %t = memref.transpose %a (i, j) -> (j, i) : memref<2x3xf16> to memref<3x2xf16, strided<[1, 3]>>
  linalg.matvec ins(%t, %x : memref<3x2xf16, strided<[1, 3]>>, memref<2xf16>) outs(%y : memref<3xf16, "host">)
  return
}

// RUN tiles_of_views: 1 2 3 | 0 0 0 -> 1 4 9
func.func @tiles_of_views(%x: memref<?xf16>, %y: memref<?xf16>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %n = memref.dim %x, %c0 : memref<?xf16>
  scf.for %i = %c0 to %n step %c2 {
    %size = affine.min #tile(%i)
    %from = memref.subview %x[%i] [%size] [1] : memref<?xf16> to !window
    %to = memref.subview %y[%i] [%size] [1] : memref<?xf16> to !window
    %local = memref.alloca(%size) : memref<?xf16>
    linalg.square ins(%from : !window) outs(%local : memref<?xf16>)
    memref.copy %local, %to : memref<?xf16> to !window
  }
  return
}

// RUN reshapes: 1 2 3 4 5 6 -> 2 5 | 4 6 | 1 2 3 4 5 6
func.func @reshapes(%x: memref<6xf16>) -> (memref<2xf16, strided<[3], offset: 1>>, memref<2xf16, strided<[2], offset: 3>>, memref<?xf16>) {
  %rows = memref.expand_shape %x [[0, 1]] output_shape [2, 3] : memref<6xf16> into memref<2x3xf16>
  %column = memref.subview %rows[0, 1] [2, 1] [1, 1] : memref<2x3xf16> to memref<2xf16, strided<[3], offset: 1>>
  %odd = memref.reinterpret_cast %rows to offset: [3], sizes: [2], strides: [2] : memref<2x3xf16> to memref<2xf16, strided<[2], offset: 3>>
  %flat = memref.collapse_shape %rows [[0, 1]] : memref<2x3xf16> into memref<6xf16>
  %any = memref.cast %flat : memref<6xf16> to memref<?xf16>
  return %column, %odd, %any : memref<2xf16, strided<[3], offset: 1>>, memref<2xf16, strided<[2], offset: 3>>, memref<?xf16>
}

// RUN scalar_in_memory: 1 2 3 4 | 0 0 0 -> 43 | 21 32 43
func.func @scalar_in_memory(%x: !four, %y: memref<3xf16>) -> f16 {
  %zero = arith.constant 0.0 : f16
  %w = memref.get_global @weights : memref<2xf16>
  %sum = memref.get_global @scratch : memref<f16>
  affine.for %i = 0 to 3 {
    affine.store %zero, %sum[] : memref<f16>
    affine.for %k = 0 to 2 {
      %a = affine.load %x[%i + %k] : !four
      %b = affine.load %w[%k] : memref<2xf16>
      %old = affine.load %sum[] : memref<f16>
      %new = math.fma %a, %b, %old : f16
      affine.store %new, %sum[] : memref<f16>
    }
    %total = affine.load %sum[] : memref<f16>
    affine.store %total, %y[%i] : memref<3xf16>
  }
  %last = memref.load %sum[] : memref<f16>
  return %last : f16
}

// RUN scatter: 1 2 3 | 0 0 0 0 -> 1 12 23 30
func.func @scatter(%x: memref<3xf16>, %y: !four) {
  %w = memref.get_global @weights : memref<2xf16>
  affine.for %i = 0 to 3 {
    affine.for %k = 0 to 2 {
      %a = affine.load %x[%i] : memref<3xf16>
      %b = affine.load %w[%k] : memref<2xf16>
      %old = affine.load %y[%i + %k] : !four
      %new = math.fma %a, %b, %old : f16
      affine.store %new, %y[%i + %k] : !four
    }
  }
  return
}

// RUN boundary: 1 2 4 8 | 0 0 0 0 -> 1 5 10 8
func.func @boundary(%x: !four, %y: !four) {
  affine.parallel (%i) = (0) to (4) {
    %value = affine.if #inner(%i) -> f16 {
      %left = affine.load %x[%i - 1] : !four
      %right = affine.load %x[%i + 1] : !four
      %sum = arith.addf %left, %right : f16
      affine.yield %sum : f16
    } else {
      %own = affine.load %x[%i] : !four
      affine.yield %own : f16
    }
    affine.store %value, %y[%i] : !four
  }
  return
}

// RUN parallel_reductions: 1 2 3 4 -> 10 | 4 | 24
func.func @parallel_reductions(%x: !four) -> (f16, f16, f16) {
  %r:2 = affine.parallel (%i, %j) = (0, 0) to (2, min(2, 3)) reduce ("addf", "maximumf") -> (f16, f16) {
    %a = affine.load %x[2 * %i + %j] : !four
    affine.yield %a, %a : f16, f16
  }
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1.0 : f16
  %product = scf.parallel (%i) = (%c0) to (%c4) step (%c1) init (%one) -> f16 {
    %a = memref.load %x[%i] : !four
    scf.reduce(%a : f16) {
    ^bb0(%p: f16, %q: f16):
      %pq = arith.mulf %p, %q : f16
      scf.reduce.return %pq : f16
    }
  }
  return %r#0, %r#1, %product : f16, f16, f16
}

// Each half reads only the other, so there is no dependence.
// RUN red_black: 1 2 3 4 -> 3 2 7 4
func.func @red_black(%x: !four) {
  %c0 = arith.constant 0 : i32
  %c2 = arith.constant 2 : i32
  %c4 = arith.constant 4 : i32
  scf.for %n = %c0 to %c4 step %c2 : i32 {
    %i = arith.index_cast %n : i32 to index
    %j = affine.apply affine_map<(i) -> (i + 1)>(%i)
    %a = memref.load %x[%i] : !four
    %b = memref.load %x[%j] : !four
    %sum = arith.addf %a, %b : f16
    memref.store %sum, %x[%i] : !four
  }
  return
}

// RUN two_time_levels: 1 2 3 4 0 0 0 0 -> 8 12 12 8 20 24 20 16
func.func @two_time_levels(%u: memref<2x4xf16>) {
  affine.for %t = 0 to 3 {
    affine.for %i = 0 to 4 {
      %a = affine.load %u[%t mod 2, %i] : memref<2x4xf16>
      %b = affine.load %u[%t mod 2, (%i + 1) mod 4] : memref<2x4xf16>
      %sum = arith.addf %a, %b : f16
      affine.store %sum, %u[(%t + 1) mod 2, %i] : memref<2x4xf16>
    }
  }
  return
}

// RUN steps_on_tensors: 1 2 3 4 -> 8 16 24 32 | 1 4 9 16
func.func @steps_on_tensors(%x: tensor<4xf16>) -> (tensor<4xf16>, tensor<4xf16>) {
  %doubled = affine.for %t = 0 to 3 iter_args(%y = %x) -> (tensor<4xf16>) {
    %sum = arith.addf %y, %y : tensor<4xf16>
    affine.yield %sum : tensor<4xf16>
  }
  %squared = scf.forall (%i) = (0) to (4) step (2) shared_outs(%y = %x) -> (tensor<4xf16>) {
    %part = tensor.extract_slice %x[%i] [2] [1] : tensor<4xf16> to tensor<2xf16>
    %square = arith.mulf %part, %part : tensor<2xf16>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %square into %y[%i] [2] [1] : tensor<2xf16> into tensor<4xf16>
    }
  }
  return %doubled, %squared : tensor<4xf16>, tensor<4xf16>
}

// RUN partly_bufferized: 1 -2 3 -4 -> 2
func.func @partly_bufferized(%x: tensor<4xf16>) -> tensor<f16> {
  %m = bufferization.to_buffer %x read_only : tensor<4xf16> to !four
  %zero = arith.constant 0.0 : f16
  %count = affine.for %i = 0 to 4 iter_args(%n = %zero) -> (f16) {
    %a = affine.load %m[%i] : !four
    %positive = arith.cmpf ogt, %a, %zero : f16
    %next = scf.if %positive -> f16 {
      %one = arith.constant 1.0 : f16
      %more = arith.addf %n, %one : f16
      scf.yield %more : f16
    } else {
      scf.yield %n : f16
    }
    affine.yield %next : f16
  }
  %out = memref.alloc() : memref<f16>
  memref.store %count, %out[] : memref<f16>
  %t = bufferization.to_tensor %out restrict writable : memref<f16> to tensor<f16>
  return %t : tensor<f16>
}

// RUN in_order_prefix_sum: 1 2 3 4 -> 1 3 6 10
func.func @in_order_prefix_sum(%x: !four) {
  affine.for %i = 1 to 4 {
    %a = affine.load %x[%i - 1] : !four
    %b = affine.load %x[%i] : !four
    %sum = arith.addf %a, %b : f16
    affine.store %sum, %x[%i] : !four
  }
  return
}

// RUN in_order_shift: 1 2 3 4 -> 4 6 8 4
func.func @in_order_shift(%x: !four) {
  affine.for %i = 0 to 3 {
    %a = affine.load %x[%i + 1] : !four
    %twice = arith.addf %a, %a : f16
    affine.store %twice, %x[%i] : !four
  }
  return
}

// RUN in_order_gauss_seidel: 1 0 0 8 -> 1 10 18 8
func.func @in_order_gauss_seidel(%x: !four) {
  affine.for %t = 0 to 2 {
    affine.for %i = 1 to 3 {
      %a = affine.load %x[%i - 1] : !four
      %b = affine.load %x[%i + 1] : !four
      %sum = arith.addf %a, %b : f16
      affine.store %sum, %x[%i] : !four
    }
  }
  return
}

// RUN in_order_compaction: 1 -2 3 4 | 0 0 0 0 -> 3 | 1 3 4 0
func.func @in_order_compaction(%x: !four, %y: !four) -> index {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f16
  %count = affine.for %i = 0 to 4 iter_args(%n = %c0) -> (index) {
    %a = affine.load %x[%i] : !four
    %positive = arith.cmpf ogt, %a, %zero : f16
    scf.if %positive {
      memref.store %a, %y[%n] : !four
    }
    %step = arith.index_castui %positive : i1 to index
    %next = arith.addi %n, %step : index
    affine.yield %next : index
  }
  return %count : index
}

// RUN in_order_sparse_product: 0 2 3 | 1 3 0 | 10 100 1000 | 1 2 3 4 | 0 0 -> 420 1000
func.func @in_order_sparse_product(%starts: memref<3xindex>, %columns: memref<3xindex>, %a: memref<3xf16>, %x: !four, %y: memref<2xf16>) {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f16
  affine.for %i = 0 to 2 {
    %first = affine.load %starts[%i] : memref<3xindex>
    %end = affine.load %starts[%i + 1] : memref<3xindex>
    %total = scf.for %k = %first to %end step %c1 iter_args(%sofar = %zero) -> (f16) {
      %j = memref.load %columns[%k] : memref<3xindex>
      %p = memref.load %a[%k] : memref<3xf16>
      %q = memref.load %x[%j] : !four
      %next = math.fma %p, %q, %sofar : f16
      scf.yield %next : f16
    }
    affine.store %total, %y[%i] : memref<2xf16>
  }
  return
}

// RUN in_order_argmax: 1 7 3 4 -> 1
func.func @in_order_argmax(%x: tensor<4xf16>) -> tensor<i64> {
  %least = arith.constant dense<0xFC00> : tensor<f16>
  %first = arith.constant dense<0> : tensor<i64>
  %r:2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%x : tensor<4xf16>) outs(%least, %first : tensor<f16>, tensor<i64>) {
  ^bb0(%a: f16, %most: f16, %at: i64):
    %i = linalg.index 0 : index
    %here = arith.index_cast %i : index to i64
    %larger = arith.maximumf %a, %most : f16
    %beats = arith.cmpf ogt, %a, %most : f16
    %best = arith.select %beats, %here, %at : i64
    linalg.yield %larger, %best : f16, i64
  } -> (tensor<f16>, tensor<i64>)
  return %r#1 : tensor<i64>
}
