"builtin.module"() ({
  "func.func"() <{sym_name = "kernel", function_type = (!fimdram.tensor<24x9xf16, host>, !fimdram.tensor<24x9xf16, host>, !fimdram.tensor<9xf16, host>) -> (!fimdram.tensor<24xf16, host>, !fimdram.tensor<24xf16, host>)}> ({
  ^bb0(%t0: !fimdram.tensor<24x9xf16, host>, %t1: !fimdram.tensor<24x9xf16, host>, %t2: !fimdram.tensor<9xf16, host>):
    %t3 = "fimdram.launch"(%t0, %t2) ({
      %0 = "fimdram.tile"(%t0) {offset = 0, strides = [9, 1]} : (!fimdram.tensor<24x9xf16, host>) -> !fimdram.tile<2x16xf16, bank>
      %1 = "fimdram.tile"(%t2) {offset = 0, strides = [0, 1]} : (!fimdram.tensor<9xf16, host>) -> !fimdram.tile<2x16xf16, grf>
      %2 = "fimdram.mul"(%0, %1) : (!fimdram.tile<2x16xf16, bank>, !fimdram.tile<2x16xf16, grf>) -> !fimdram.tile<2x16xf16, grf>
      "fimdram.accumulate"(%2) : (!fimdram.tile<2x16xf16, grf>) -> ()
    }, {
      %v0 = "fimdram.register"() : () -> !fimdram.tile<2x16xf16, grf>
      %v1 = "fimdram.register"() : () -> !fimdram.tile<2x16xf16, grf>
      %v2 = "fimdram.register"() : () -> !fimdram.tile<2x16xf16, grf>
      %v3 = "fimdram.register"() : () -> !fimdram.tile<2x16xf16, grf>
      %v4 = "fimdram.register"() : () -> !fimdram.tile<2x16xf16, grf>
      %v5 = "fimdram.register"() : () -> !fimdram.tile<2x16xf16, grf>
      %b0_0 = "fimdram.bank"() {input = 0, copy = 0} : () -> !fimdram.tile<2x16xf16, bank>
      %b0_1 = "fimdram.bank"() {input = 0, copy = 1} : () -> !fimdram.tile<2x16xf16, bank>
      %b0_2 = "fimdram.bank"() {input = 0, copy = 2} : () -> !fimdram.tile<2x16xf16, bank>
      %b0_3 = "fimdram.bank"() {input = 0, copy = 3} : () -> !fimdram.tile<2x16xf16, bank>
      %b0_4 = "fimdram.bank"() {input = 0, copy = 4} : () -> !fimdram.tile<2x16xf16, bank>
      "fimdram.clear"(%v0) : (!fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.send"(%v1) {each = "iteration", input = 1, copy = 0} : (!fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.send"(%v2) {each = "iteration", input = 1, copy = 1} : (!fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.send"(%v3) {each = "iteration", input = 1, copy = 2} : (!fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.send"(%v4) {each = "iteration", input = 1, copy = 3} : (!fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.send"(%v5) {each = "iteration", input = 1, copy = 4} : (!fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.isa.mac"(%v0, %b0_0, %v1) : (!fimdram.tile<2x16xf16, grf>, !fimdram.tile<2x16xf16, bank>, !fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.isa.mac"(%v0, %b0_1, %v2) : (!fimdram.tile<2x16xf16, grf>, !fimdram.tile<2x16xf16, bank>, !fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.isa.mac"(%v0, %b0_2, %v3) : (!fimdram.tile<2x16xf16, grf>, !fimdram.tile<2x16xf16, bank>, !fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.isa.mac"(%v0, %b0_3, %v4) : (!fimdram.tile<2x16xf16, grf>, !fimdram.tile<2x16xf16, bank>, !fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.isa.mac"(%v0, %b0_4, %v5) : (!fimdram.tile<2x16xf16, grf>, !fimdram.tile<2x16xf16, bank>, !fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.results"(%v0) {relu = false, supply = "start"} : (!fimdram.tile<2x16xf16, grf>) -> ()
    }) {node = 3, line = 4, extents = [24, 9], lanes = "wide", units = "wide", slots = "sum", aligned = false, scalars = "host", folds = false, wide = {loops = [0], lane = 16, unit = 8}, sum = {loops = [1], slot = 2, copy = 5}} : (!fimdram.tensor<24x9xf16, host>, !fimdram.tensor<9xf16, host>) -> !fimdram.tensor<24xf16, host>
    %t4 = "fimdram.host"(%t3) {node = 4, line = 4} : (!fimdram.tensor<24xf16, host>) -> !fimdram.tensor<24xf16, host>
    %t5 = "fimdram.launch"(%t1, %t2) ({
      %0 = "fimdram.tile"(%t1) {offset = 0, strides = [9, 1]} : (!fimdram.tensor<24x9xf16, host>) -> !fimdram.tile<2x16xf16, bank>
      %1 = "fimdram.tile"(%t2) {offset = 0, strides = [0, 1]} : (!fimdram.tensor<9xf16, host>) -> !fimdram.tile<2x16xf16, grf>
      %2 = "fimdram.mul"(%0, %1) : (!fimdram.tile<2x16xf16, bank>, !fimdram.tile<2x16xf16, grf>) -> !fimdram.tile<2x16xf16, grf>
      "fimdram.accumulate"(%2) : (!fimdram.tile<2x16xf16, grf>) -> ()
    }, {
      %v0 = "fimdram.register"() : () -> !fimdram.tile<2x16xf16, grf>
      %v1 = "fimdram.register"() : () -> !fimdram.tile<2x16xf16, grf>
      %v2 = "fimdram.register"() : () -> !fimdram.tile<2x16xf16, grf>
      %v3 = "fimdram.register"() : () -> !fimdram.tile<2x16xf16, grf>
      %v4 = "fimdram.register"() : () -> !fimdram.tile<2x16xf16, grf>
      %v5 = "fimdram.register"() : () -> !fimdram.tile<2x16xf16, grf>
      %b0_0 = "fimdram.bank"() {input = 0, copy = 0} : () -> !fimdram.tile<2x16xf16, bank>
      %b0_1 = "fimdram.bank"() {input = 0, copy = 1} : () -> !fimdram.tile<2x16xf16, bank>
      %b0_2 = "fimdram.bank"() {input = 0, copy = 2} : () -> !fimdram.tile<2x16xf16, bank>
      %b0_3 = "fimdram.bank"() {input = 0, copy = 3} : () -> !fimdram.tile<2x16xf16, bank>
      %b0_4 = "fimdram.bank"() {input = 0, copy = 4} : () -> !fimdram.tile<2x16xf16, bank>
      "fimdram.clear"(%v0) : (!fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.send"(%v1) {each = "iteration", input = 1, copy = 0} : (!fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.send"(%v2) {each = "iteration", input = 1, copy = 1} : (!fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.send"(%v3) {each = "iteration", input = 1, copy = 2} : (!fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.send"(%v4) {each = "iteration", input = 1, copy = 3} : (!fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.send"(%v5) {each = "iteration", input = 1, copy = 4} : (!fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.isa.mac"(%v0, %b0_0, %v1) : (!fimdram.tile<2x16xf16, grf>, !fimdram.tile<2x16xf16, bank>, !fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.isa.mac"(%v0, %b0_1, %v2) : (!fimdram.tile<2x16xf16, grf>, !fimdram.tile<2x16xf16, bank>, !fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.isa.mac"(%v0, %b0_2, %v3) : (!fimdram.tile<2x16xf16, grf>, !fimdram.tile<2x16xf16, bank>, !fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.isa.mac"(%v0, %b0_3, %v4) : (!fimdram.tile<2x16xf16, grf>, !fimdram.tile<2x16xf16, bank>, !fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.isa.mac"(%v0, %b0_4, %v5) : (!fimdram.tile<2x16xf16, grf>, !fimdram.tile<2x16xf16, bank>, !fimdram.tile<2x16xf16, grf>) -> ()
      "fimdram.results"(%v0) {relu = false, supply = "start"} : (!fimdram.tile<2x16xf16, grf>) -> ()
    }) {node = 5, line = 5, extents = [24, 9], lanes = "wide", units = "wide", slots = "sum", aligned = false, scalars = "host", folds = false, wide = {loops = [0], lane = 16, unit = 8}, sum = {loops = [1], slot = 2, copy = 5}} : (!fimdram.tensor<24x9xf16, host>, !fimdram.tensor<9xf16, host>) -> !fimdram.tensor<24xf16, host>
    %t6 = "fimdram.host"(%t5) {node = 6, line = 5} : (!fimdram.tensor<24xf16, host>) -> !fimdram.tensor<24xf16, host>
    "func.return"(%t4, %t6) : (!fimdram.tensor<24xf16, host>, !fimdram.tensor<24xf16, host>) -> ()
  }) : () -> ()
}) {fimdram.target = "aam-strict", fimdram.channels = 1, fimdram.shapes = [], fimdram.narrow = false, fimdram.approximate = false,
  fimdram.source = "// Two products that share a mode entry, so that the first stores its sums by all-bank moves.\0Afunc.func @kernel(%w: tensor<24x9xf16>, %v: tensor<24x9xf16>, %x: tensor<9xf16>) -> (tensor<24xf16>, tensor<24xf16>) {\0A  %zero = arith.constant dense<0.0> : tensor<24xf16>\0A  %y = linalg.matvec ins(%w, %x : tensor<24x9xf16>, tensor<9xf16>) outs(%zero : tensor<24xf16>) -> tensor<24xf16>\0A  %z = linalg.matvec ins(%v, %x : tensor<24x9xf16>, tensor<9xf16>) outs(%zero : tensor<24xf16>) -> tensor<24xf16>\0A  return %y, %z : tensor<24xf16>, tensor<24xf16>\0A}\0A"} : () -> ()
