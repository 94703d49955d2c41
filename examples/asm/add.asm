# c = a + b on two channels: a is in row 0 of the even banks, and b in row 0 of the odd ones.
# target: aam
# channels: 2

let UNITS = 8
let TILES = 4 # of 8 columns each

for channel in 0..2
    for unit in 0..UNITS
        for column in 0..8 * TILES
            WR 2 * unit, 0, column, f16 (16 * column + lane)
            WR 2 * unit + 1, 0, column, f16 (100 * channel + unit)
        end
    end
    FENCE
    PARK
    FENCE
    ENTER
    FENCE

    kernel
    tile:
        FILL GRF_A[*], EVEN_BANK
        ADD GRF_A[*], GRF_A[*], ODD_BANK auto
        NOP 7 # its 8 WRs store GRF_A
        JUMP tile, TILES - 1
        EXIT
    end
    MODE pim
    FENCE

    for tile in 0..TILES
        let first = 8 * tile
        RD 0, 0, first..first + 8
        FENCE
        RD 1, 0, first..first + 8
        FENCE
        WR 0, 1, first..first + 8
        FENCE
    end

    MODE
    FENCE
    LEAVE
    FENCE
    PARK
    FENCE

    # An RD with data is compared by `fimdram replay`.
    for unit in 0..UNITS
        for column in 0..8 * TILES
            RD 2 * unit, 1, column, f16 (16 * column + lane + 100 * channel + unit)
        end
    end
end
