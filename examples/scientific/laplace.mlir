// Six sweeps of the seven-point stencil for Laplace's equation in a 26x26x26 box whose faces are
// fixed. The two grids are swapped after each sweep.
!grid = memref<26x26x26xf16>

func.func @laplace(%start: !grid) -> !grid {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sweeps = arith.constant 6 : index
  %end = arith.constant 25 : index
  %sixth = arith.constant 0.166667 : f16
  %even = memref.alloc() : !grid
  %odd = memref.alloc() : !grid
  memref.copy %start, %even : !grid to !grid
  memref.copy %start, %odd : !grid to !grid
  %last, %spare = scf.for %sweep = %c0 to %sweeps step %c1
      iter_args(%old = %even, %new = %odd) -> (!grid, !grid) {
    scf.parallel (%i, %j, %k) = (%c1, %c1, %c1) to (%end, %end, %end) step (%c1, %c1, %c1) {
      %below = arith.subi %i, %c1 : index
      %above = arith.addi %i, %c1 : index
      %front = arith.subi %j, %c1 : index
      %back = arith.addi %j, %c1 : index
      %left = arith.subi %k, %c1 : index
      %right = arith.addi %k, %c1 : index
      %a = memref.load %old[%below, %j, %k] : !grid
      %b = memref.load %old[%above, %j, %k] : !grid
      %c = memref.load %old[%i, %front, %k] : !grid
      %d = memref.load %old[%i, %back, %k] : !grid
      %e = memref.load %old[%i, %j, %left] : !grid
      %f = memref.load %old[%i, %j, %right] : !grid
      %0 = arith.addf %a, %b : f16
      %1 = arith.addf %0, %c : f16
      %2 = arith.addf %1, %d : f16
      %3 = arith.addf %2, %e : f16
      %4 = arith.addf %3, %f : f16
      %mean = arith.mulf %4, %sixth : f16
      memref.store %mean, %new[%i, %j, %k] : !grid
    }
    scf.yield %new, %old : !grid, !grid
  }
  memref.dealloc %spare : !grid
  return %last : !grid
}
