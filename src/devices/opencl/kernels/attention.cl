// Attention in one kernel. A group takes a block of queries through the keys, a block at a time,
// and keeps each row's greatest score so far, with its sums scaled to that. A work-item has
// TILE_KEYS of its rows' scores, and TILE_VECTORS of their outputs. VECTOR is 4.

#define BLOCK_KEYS (GROUP_COLUMNS * TILE_KEYS)
#define DEPTH_VECTORS CEIL_DIV(DEPTH, VECTOR)
#define TILE_VECTORS CEIL_DIV(COLUMNS, GROUP_COLUMNS* VECTOR)
#define VALUE_VECTORS (TILE_VECTORS * GROUP_COLUMNS)
#define STAGE_VECTORS (DEPTH_VECTORS > VALUE_VECTORS ? DEPTH_VECTORS : VALUE_VECTORS)
// Rows of an odd length start in different banks.
#define ODD(vectors) ((vectors) | 1)

#define EACH_KEY UNROLL for (int k = 0; k < TILE_KEYS; ++k)
#define OWN_ROW (r * GROUP_ROWS + ITEM_ROW)
#define OWN_KEY (k * GROUP_COLUMNS + ITEM_COLUMN)

// This work-item's share of `rows` rows of `vectors`, with zeros beyond `end` rows and `columns`.
#define FETCH(name, first, rows, end, vectors, columns)                                       \
  EACH_SLOT((rows) * (vectors)) {                                                             \
    const uint row = (first) + slot / (vectors);                                              \
    const int column = slot % (vectors) * VECTOR;                                             \
    const bool is_within = row < (end) && column < (columns);                                 \
    share[i] =                                                                                \
        is_within ? LOAD(name, IN_MATRICES(name), name##_column, LANES(column, columns)) : 0; \
  }
#define PUT(stage, rows, vectors) \
  EACH_SLOT((rows) * (vectors)) stage[slot / (vectors)][slot % (vectors)] = share[i]

// `keys` has a row for each key. `count` is the queries.
KERNEL void attention(INPUT(queries), INPUT(keys), INPUT(values), INPUT(mask), OUTPUT(output),
                      int count) {
  local float4 query_stage[BLOCK_ROWS][ODD(DEPTH_VECTORS)];
  // A block's keys, and then its values.
  local float4 stage[BLOCK_KEYS][ODD(STAGE_VECTORS)];
  local float4 weights[BLOCK_ROWS][ODD(BLOCK_KEYS / VECTOR)];
  // A number from each work-item of a row.
  local float4 reports[BLOCK_ROWS][ODD(GROUP_COLUMNS / VECTOR)];

  const uint item = get_local_id(0);
  const uint row_blocks = CEIL_DIV(count, BLOCK_ROWS);
  const uint batch = (uint)get_group_id(0) / row_blocks;
  const uint first_row = (uint)get_group_id(0) % row_blocks * BLOCK_ROWS;

  {
    float4 share[SHARE_OF(BLOCK_ROWS * DEPTH_VECTORS)];
    FETCH(queries, first_row, BLOCK_ROWS, count, DEPTH_VECTORS, DEPTH);
    PUT(query_stage, BLOCK_ROWS, DEPTH_VECTORS);
  }
  float peaks[TILE_ROWS], totals[TILE_ROWS];
  float4 sums[TILE_ROWS][TILE_VECTORS];
  EACH_ROW {
    peaks[r] = -INFINITY;
    totals[r] = 0;
    EACH_VECTOR sums[r][v] = 0;
  }

  // Each stage is fetched while the one before it is multiplied.
  float4 share[SHARE_OF(BLOCK_KEYS * STAGE_VECTORS)];
  FETCH(keys, 0, BLOCK_KEYS, KEYS, DEPTH_VECTORS, DEPTH);
  for (uint first_key = 0; first_key < KEYS; first_key += BLOCK_KEYS) {
    PUT(stage, BLOCK_KEYS, DEPTH_VECTORS);
    barrier(CLK_LOCAL_MEM_FENCE);

    FETCH(values, first_key, BLOCK_KEYS, KEYS, VALUE_VECTORS, COLUMNS);
    float scores[TILE_ROWS][TILE_KEYS];
    EACH_ROW EACH_KEY scores[r][k] = 0;
    _Pragma("unroll 4") for (int d = 0; d < DEPTH_VECTORS; ++d) {
      EACH_ROW EACH_KEY {
        const float4 query = query_stage[OWN_ROW][d], key = stage[OWN_KEY][d];
        scores[r][k] =
            scores[r][k] + query.x * key.x + query.y * key.y + query.z * key.z + query.w * key.w;
      }
    }
    EACH_ROW {
      float peak = peaks[r];
      EACH_KEY {
        scores[r][k] *= SCALE;
#ifdef mask_type
        const uint row = min(first_row + OWN_ROW, (uint)count - 1);
        const int column = min(first_key + OWN_KEY, (uint)KEYS - 1);
        scores[r][k] += LOAD_ONE(mask, POINTER(mask) + IN_MATRICES(mask));
#endif
        if (first_key + OWN_KEY >= KEYS) scores[r][k] = -INFINITY;
        // A NaN is passed over here, and shows in the total.
        peak = fmax(peak, scores[r][k]);
      }
      ((local float*)reports[OWN_ROW])[ITEM_COLUMN] = peak;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    PUT(stage, BLOCK_KEYS, VALUE_VECTORS);
    FETCH(keys, first_key + BLOCK_KEYS, BLOCK_KEYS, KEYS, DEPTH_VECTORS, DEPTH);
    EACH_ROW {
      float4 four = reports[OWN_ROW][0];
      UNROLL for (int i = 1; i < GROUP_COLUMNS / VECTOR; ++i) four =
          fmax(four, reports[OWN_ROW][i]);
      const float peak = fmax(fmax(four.x, four.y), fmax(four.z, four.w));
      // While all is masked, the weights are 0 and not NaN, since a later key may yet count.
      const float base = peak == -INFINITY ? 0 : peak;
      const float shrinking = exp(peaks[r] - base);
      peaks[r] = peak;
      totals[r] *= shrinking;
      EACH_VECTOR sums[r][v] *= shrinking;
      EACH_KEY {
        const float weight = exp(scores[r][k] - base);
        totals[r] += weight;
        ((local float*)weights[OWN_ROW])[OWN_KEY] = weight;
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int keys_here = min(KEYS - first_key, (uint)BLOCK_KEYS);
    _Pragma("unroll 2") for (int key = 0; key < keys_here; key += VECTOR) {
      EACH_ROW EACH_VECTOR {
        const float4 four = weights[OWN_ROW][key / VECTOR];
        const uint vector = v * GROUP_COLUMNS + ITEM_COLUMN;
        sums[r][v] = sums[r][v] + four.x * stage[key][vector] + four.y * stage[key + 1][vector] +
                     four.z * stage[key + 2][vector] + four.w * stage[key + 3][vector];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  EACH_ROW((local float*)reports[OWN_ROW])[ITEM_COLUMN] = totals[r];
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH_ROW {
    float4 four = 0;
    UNROLL for (int i = 0; i < GROUP_COLUMNS / VECTOR; ++i) four += reports[OWN_ROW][i];
    const float total = (four.x + four.y) + (four.z + four.w);
    const bool is_zeroed = ZEROES_MASKED_ROWS && !(total > 0);
    const uint row = first_row + OWN_ROW;
    EACH_VECTOR {
      const int column = (v * GROUP_COLUMNS + ITEM_COLUMN) * VECTOR;
      if (row >= count || column >= COLUMNS) continue;
      STORE(output, IN_MATRICES(output), output_column, LANES(column, COLUMNS),
            is_zeroed ? 0 : sums[r][v] * (1 / total));
    }
  }
}
