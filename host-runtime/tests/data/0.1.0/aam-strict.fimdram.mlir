"builtin.module"() ({
  "func.func"() <{sym_name = "kernel", function_type = (!fimdram.tensor<24x9xf16, host>, !fimdram.tensor<24x9xf16, host>, !fimdram.tensor<9xf16, host>) -> (!fimdram.tensor<24xf16, host>, !fimdram.tensor<24xf16, host>)}> ({
  ^bb0(%t0: !fimdram.tensor<24x9xf16, host>, %t1: !fimdram.tensor<24x9xf16, host>, %t2: !fimdram.tensor<9xf16, host>):
    %t3 = "fimdram.launch"(%t0, %t2) ({
      %0 = "fimdram.tile"(%t0) {offset = 0, strides = [9, 1]} : (!fimdram.tensor<24x9xf16, host>) -> !fimdram.tile<2x16xf16, bank>
      %1 = "fimdram.tile"(%t2) {offset = 0, strides = [0, 1]} : (!fimdram.tensor<9xf16, host>) -> !fimdram.tile<2x16xf16, grf>
      %2 = "fimdram.mul"(%0, %1) : (!fimdram.tile<2x16xf16, bank>, !fimdram.tile<2x16xf16, grf>) -> !fimdram.tile<2x16xf16, grf>
      "fimdram.accumulate"(%2) : (!fimdram.tile<2x16xf16, grf>) -> ()
    }) {node = 3, line = 4, extents = [24, 9], lanes = "wide", units = "wide", slots = "sum", aligned = false, scalars = "host", folds = false, wide = {loops = [0], lane = 16, unit = 8}, sum = {loops = [1], slot = 2, copy = 5}} : (!fimdram.tensor<24x9xf16, host>, !fimdram.tensor<9xf16, host>) -> !fimdram.tensor<24xf16, host>
    %t4 = "fimdram.host"(%t3) {node = 4, line = 4} : (!fimdram.tensor<24xf16, host>) -> !fimdram.tensor<24xf16, host>
    %t5 = "fimdram.launch"(%t1, %t2) ({
      %0 = "fimdram.tile"(%t1) {offset = 0, strides = [9, 1]} : (!fimdram.tensor<24x9xf16, host>) -> !fimdram.tile<2x16xf16, bank>
      %1 = "fimdram.tile"(%t2) {offset = 0, strides = [0, 1]} : (!fimdram.tensor<9xf16, host>) -> !fimdram.tile<2x16xf16, grf>
      %2 = "fimdram.mul"(%0, %1) : (!fimdram.tile<2x16xf16, bank>, !fimdram.tile<2x16xf16, grf>) -> !fimdram.tile<2x16xf16, grf>
      "fimdram.accumulate"(%2) : (!fimdram.tile<2x16xf16, grf>) -> ()
    }) {node = 5, line = 5, extents = [24, 9], lanes = "wide", units = "wide", slots = "sum", aligned = false, scalars = "host", folds = false, wide = {loops = [0], lane = 16, unit = 8}, sum = {loops = [1], slot = 2, copy = 5}} : (!fimdram.tensor<24x9xf16, host>, !fimdram.tensor<9xf16, host>) -> !fimdram.tensor<24xf16, host>
    %t6 = "fimdram.host"(%t5) {node = 6, line = 5} : (!fimdram.tensor<24xf16, host>) -> !fimdram.tensor<24xf16, host>
    "func.return"(%t4, %t6) : (!fimdram.tensor<24xf16, host>, !fimdram.tensor<24xf16, host>) -> ()
  }) : () -> ()
}) {fimdram.target = "aam-strict", fimdram.channels = 1, fimdram.shapes = [], fimdram.narrow = false, fimdram.approximate = false,
  fimdram.source = "// Two products that share a mode entry, so that the first stores its sums by all-bank moves.\0Afunc.func @kernel(%w: tensor<24x9xf16>, %v: tensor<24x9xf16>, %x: tensor<9xf16>) -> (tensor<24xf16>, tensor<24xf16>) {\0A  %zero = arith.constant dense<0.0> : tensor<24xf16>\0A  %y = linalg.matvec ins(%w, %x : tensor<24x9xf16>, tensor<9xf16>) outs(%zero : tensor<24xf16>) -> tensor<24xf16>\0A  %z = linalg.matvec ins(%v, %x : tensor<24x9xf16>, tensor<9xf16>) outs(%zero : tensor<24xf16>) -> tensor<24xf16>\0A  return %y, %z : tensor<24xf16>, tensor<24xf16>\0A}\0A"} : () -> ()
