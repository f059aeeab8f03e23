// Writes the page's trace in Perfetto's form. The fields are those of core/timeline/perfetto.proto.

const [VARINT, FIXED64, SIZED] = [0, 1, 2];
const [SLICE_BEGIN, SLICE_END, COUNTER] = [1, 2, 4];
const [STATE_CLEARED, NEEDS_STATE] = [1, 2];
const EXPLICIT_ORDER = 1;
const utf8 = new TextEncoder();

/** The wire format of protocol buffers. */
class Wire {
  bytes = new Uint8Array(1 << 16);
  view = new DataView(this.bytes.buffer);
  size = 0;

  /**
   * Starts a field, and makes room for it.
   * @param {number} field
   * @param {number} type
   * @param {number} [length] of its content, if that is more than a number's
   */
  tag(field, type, length = 0) {
    if (this.size + length + 32 > this.bytes.length) {
      const larger = new Uint8Array(2 * this.bytes.length + length);
      larger.set(this.bytes);
      [this.bytes, this.view] = [larger, new DataView(larger.buffer)];
    }
    this.varint(8 * field + type);
  }

  /** @param {number} whole not negative */
  varint(whole) {
    for (; whole >= 128; whole = Math.floor(whole / 128)) this.bytes[this.size++] = 128 + whole % 128;
    this.bytes[this.size++] = whole;
  }

  /** @type {(field: number, whole: number) => void} */
  integer(field, whole) {
    this.tag(field, VARINT);
    this.varint(whole);
  }

  /** @type {(field: number, number: number|bigint) => void} A double, or a fixed64. */
  fixed(field, number) {
    this.tag(field, FIXED64);
    if (typeof number === 'bigint') this.view.setBigUint64(this.size, number, true);
    else this.view.setFloat64(this.size, number, true);
    this.size += 8;
  }

  /** @type {(field: number, text: string|Uint8Array) => void} */
  text(field, text) {
    const content = typeof text === 'string' ? utf8.encode(text) : text;
    this.tag(field, SIZED, content.length);
    this.varint(content.length);
    this.bytes.set(content, this.size);
    this.size += content.length;
  }

  /** @type {(field: number, fill?: () => void) => void} Its length is filled in last, padded to four bytes. */
  message(field, fill) {
    this.tag(field, SIZED);
    const start = this.size += 4;
    fill?.();
    const length = this.size - start;
    for (let i = 0; i < 4; ++i) this.bytes[start - 4 + i] = (length >> 7 * i) & 127 | (i < 3 ? 128 : 0);
  }
}

class Writer {
  wire = new Wire();
  /** Categories, names of slices and names of details, in the order of their fields in InternedData. */
  interned = [new Map(), new Map(), new Map()];
  /** @type {Map<string, Uint8Array>} Encoding a text anew each time would take most of the time. */
  values = new Map();

  constructor() {
    const {wire} = this;
    this.packet(() => {
      wire.integer(13, STATE_CLEARED);
      wire.message(60, () => {
        wire.integer(1, 0);
        wire.integer(19, EXPLICIT_ORDER);
        wire.integer(20, EXPLICIT_ORDER);
      });
    });
  }

  /** @param {() => void} fill */
  packet(fill) {
    this.wire.message(1, () => {
      this.wire.integer(10, 1);
      fill();
    });
  }

  /** @type {(table: number, text: string) => number} Defines it, in a packet of its own, if it is new. */
  intern(table, text) {
    const {wire, interned: {[table - 1]: known}} = this;
    if (!known.has(text)) {
      known.set(text, known.size + 1);
      this.packet(() => wire.message(12, () => wire.message(table, () => {
        wire.integer(1, known.size);
        wire.text(2, text);
      })));
    }
    return known.get(text);
  }

  /** @type {(id: number, row: Row) => void} */
  describe(id, {kind, process, name}) {
    const {wire} = this;
    this.packet(() => wire.message(60, () => {
      wire.integer(1, id);
      wire.integer(12, id);
      if (kind === 'counter') {
        wire.integer(5, process + 1);
        wire.text(2, name);
        wire.message(8);
        return;
      }
      wire.message(kind === 'track' ? 4 : 3, () => {
        wire.integer(1, process + 1);
        if (kind === 'track') wire.integer(2, id);
        wire.text(kind === 'track' ? 5 : 6, name);
      });
    }));
  }

  /** @type {(id: number, at: number, type: number, fill?: () => void) => void} */
  event(id, at, type, fill) {
    const {wire} = this;
    this.packet(() => {
      wire.integer(8, Math.round(at / 1000));
      if (type === SLICE_BEGIN) wire.integer(13, NEEDS_STATE);
      wire.message(11, () => {
        wire.integer(9, type);
        wire.integer(11, id);
        fill?.();
      });
    });
  }

  /** @type {(name: number, value: string|number) => void} */
  detail(name, value) {
    const {wire, values} = this;
    wire.message(4, () => {
      wire.integer(1, name);
      if (typeof value === 'string') wire.text(6, values.get(value) ?? values.set(value, utf8.encode(value)).get(value));
      else if (Number.isSafeInteger(value) && value >= 0) wire.integer(4, value);
      else wire.fixed(5, value);
    });
  }

  /** @type {(id: number) => Reader} */
  readerOf(id) {
    const {wire} = this;
    return {
      begin: (at, [name, category], details, arrowOut, arrowIn) => {
        const [categoryId, nameId] = [category && this.intern(1, category), this.intern(2, name)];
        const detailIds = details.map(([key]) => this.intern(3, key));
        this.event(id, at, SLICE_BEGIN, () => {
          wire.integer(10, nameId);
          if (category) wire.integer(3, categoryId);
          details.forEach(([, value], i) => this.detail(detailIds[i], value));
          if (arrowOut) wire.fixed(47, BigInt(arrowOut));
          if (arrowIn) wire.fixed(48, BigInt(arrowIn));
        });
      },
      end: (at) => this.event(id, at, SLICE_END),
      sample: (at, value) => this.event(id, at, COUNTER, () => wire.fixed(44, value)),
    };
  }
}

/** @returns {Promise<ArrayBuffer>} */
weft.trace.forPerfetto = async () => {
  const writer = new Writer();
  const rows = await weft.trace.unpack();
  rows.forEach((row, n) => writer.describe(n + 1, row));
  weft.trace.replay(rows.map((row, n) => [row, writer.readerOf(n + 1)]));
  return writer.wire.bytes.buffer.slice(0, writer.wire.size);
};
