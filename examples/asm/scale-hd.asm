# y = relu(2 x - 100) with no microkernel: each WR in PIM mode carries its instruction.
# target: hd
# channels: 1

for bank in 0..16 step 2
    for column in 0..16
        WR bank, 0, column, f16 (64 * (column % 2) + lane)
    end
end
FENCE
ENTER
FENCE
MODE pim
FENCE

# Each column has its own register, so the operations of a loop commute.
for column in 0..16
    MAD V[column], BANK, IMM_M, IMM_A at 0, 0, column with 2, -100
end
FENCE
for column in 0..16
    MOV BANK, V[column] relu at 0, 1, column
end
FENCE

MODE
FENCE
LEAVE
FENCE
for bank in 0..16 step 2
    for column in 0..16 step 2
        RD bank, 1, column, f16 0
        RD bank, 1, column + 1, f16 (28 + 2 * lane)
    end
end
