// error: 3: this buffer is in memory space "bank", but the op on line 5 cannot read it there
func.func @kernel(%x: memref<300xf16>, %y: memref<300xf16>) {
  %t = memref.alloc() : memref<300xf16, "bank">
  linalg.mul ins(%x, %x : memref<300xf16>, memref<300xf16>) outs(%t : memref<300xf16, "bank">)
  linalg.exp ins(%t : memref<300xf16, "bank">) outs(%y : memref<300xf16>)
  return
}
