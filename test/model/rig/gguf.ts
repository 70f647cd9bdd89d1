/**
 * Turns a dense Granite 4 model from safetensors into GGUF, the format that both servers load. Ollama's importer
 * refuses this architecture, and llama.cpp's converter needs Python and PyTorch.
 */
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

const ALIGNMENT = 32;
const VALUE = { uint32: 4, int32: 5, float32: 6, boolean: 7, string: 8, array: 9 };
const TENSOR = { float32: 0, bfloat16: 30 };
const TOKEN = { normal: 1, control: 3, userDefined: 4 };

interface Tensor {
  /** Rows first, as in safetensors. */
  shape: number[];
  type: number;
  data: Buffer;
}

const bytes = (array: Uint32Array | BigUint64Array | Float32Array) => Buffer.from(array.buffer);
const u32 = (value: number) => bytes(Uint32Array.of(value));
const u64 = (value: number) => bytes(BigUint64Array.of(BigInt(value)));
const text = (value: string) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);
const padded = (data: Buffer) => Buffer.concat([data], Math.ceil(data.length / ALIGNMENT) * ALIGNMENT);

const typed = (type: number, value: Buffer) => Buffer.concat([u32(type), value]);
const integer = (value: number) => typed(VALUE.uint32, u32(value));
const float = (value: number) => typed(VALUE.float32, bytes(Float32Array.of(value)));
const string = (value: string) => typed(VALUE.string, text(value));
const array = (type: number, items: Buffer[]) =>
  typed(VALUE.array, Buffer.concat([u32(type), u64(items.length)].concat(items)));

function describe(config, tokenizer, chatTemplate: string): Record<string, Buffer> {
  const tokens: string[] = [];
  const types: number[] = new Array(config.vocab_size).fill(TOKEN.normal);
  for (const [token, id] of Object.entries<number>(tokenizer.model.vocab)) tokens[id] = token;
  for (const { id, content, special } of tokenizer.added_tokens) {
    tokens[id] = content;
    types[id] = special ? TOKEN.control : TOKEN.userDefined;
  }
  const merges = tokenizer.model.merges.map((pair: string[]) => pair.join(' '));
  return {
    'general.architecture': string('granite'),
    'granite.block_count': integer(config.num_hidden_layers),
    'granite.context_length': integer(config.max_position_embeddings),
    'granite.embedding_length': integer(config.hidden_size),
    'granite.feed_forward_length': integer(config.shared_intermediate_size),
    'granite.attention.head_count': integer(config.num_attention_heads),
    'granite.attention.head_count_kv': integer(config.num_key_value_heads),
    'granite.attention.layer_norm_rms_epsilon': float(config.rms_norm_eps),
    'granite.attention.scale': float(config.attention_multiplier),
    'granite.embedding_scale': float(config.embedding_multiplier),
    'granite.residual_scale': float(config.residual_multiplier),
    'granite.logit_scale': float(config.logits_scaling),
    'granite.rope.freq_base': float(config.rope_theta),
    'tokenizer.ggml.model': string('gpt2'),
    // This is llama.cpp's name for the pattern by which Granite splits text into words.
    'tokenizer.ggml.pre': string('dbrx'),
    'tokenizer.ggml.tokens': array(VALUE.string, tokens.map(text)),
    'tokenizer.ggml.token_type': array(VALUE.int32, types.map(u32)),
    'tokenizer.ggml.merges': array(VALUE.string, merges.map(text)),
    'tokenizer.ggml.bos_token_id': integer(config.bos_token_id),
    'tokenizer.ggml.eos_token_id': integer(config.eos_token_id),
    'tokenizer.ggml.add_bos_token': typed(VALUE.boolean, Buffer.of(0)),
    'tokenizer.chat_template': string(chatTemplate),
  };
}

/** llama.cpp wants a norm's weights as float32, of which a bfloat16 is the upper half. */
function widened({ shape, data }: Tensor): Tensor {
  const wide = Uint32Array.from({ length: data.length / 2 }, (_, at) => data.readUInt16LE(at * 2) << 16);
  return { shape, type: TENSOR.float32, data: bytes(wide) };
}

function pickRows({ shape: [, columns], type, data }: Tensor, count: number, source: (row: number) => number): Tensor {
  const width = columns * 2;
  const rows = Array.from({ length: count }, (_, row) => data.subarray(source(row) * width, (source(row) + 1) * width));
  return { shape: [count, columns], type, data: Buffer.concat(rows) };
}

/** Rotary embeddings pair a head's first half with its second in safetensors, and neighbouring rows in GGUF. */
function interleaved(tensor: Tensor, headSize: number): Tensor {
  return pickRows(tensor, tensor.shape[0], (row) => {
    const within = row % headSize;
    return row - within + Math.floor(within / 2) + (within % 2) * (headSize / 2);
  });
}

function rename(config, safetensors: Buffer): Record<string, Tensor> {
  const start = 8 + Number(safetensors.readBigUInt64LE());
  const index = JSON.parse(safetensors.toString('utf8', 8, start));
  const read = (name: string): Tensor => {
    const { shape, data_offsets: range } = index[`model.${name}.weight`];
    return { shape, type: TENSOR.bfloat16, data: safetensors.subarray(start + range[0], start + range[1]) };
  };
  const headSize = config.hidden_size / config.num_attention_heads;
  const inner = config.shared_intermediate_size;
  const tensors = { token_embd: read('embed_tokens'), output_norm: widened(read('norm')) };
  for (let layer = 0; layer < config.num_hidden_layers; layer++) {
    const part = (name: string) => read(`layers.${layer}.${name}`);
    Object.assign(tensors, {
      [`blk.${layer}.attn_norm`]: widened(part('input_layernorm')),
      [`blk.${layer}.attn_q`]: interleaved(part('self_attn.q_proj'), headSize),
      [`blk.${layer}.attn_k`]: interleaved(part('self_attn.k_proj'), headSize),
      [`blk.${layer}.attn_v`]: part('self_attn.v_proj'),
      [`blk.${layer}.attn_output`]: part('self_attn.o_proj'),
      [`blk.${layer}.ffn_norm`]: widened(part('post_attention_layernorm')),
      [`blk.${layer}.ffn_gate`]: pickRows(part('shared_mlp.input_linear'), inner, (row) => row),
      [`blk.${layer}.ffn_up`]: pickRows(part('shared_mlp.input_linear'), inner, (row) => inner + row),
      [`blk.${layer}.ffn_down`]: part('shared_mlp.output_linear'),
    });
  }
  return tensors;
}

export const SOURCE_FILES = ['config.json', 'tokenizer.json', 'chat_template.jinja', 'model.safetensors'];

/** Reads `SOURCE_FILES` from `folder`, and writes GGUF version 3 to `target`. */
export async function convertGranite(folder: string, target: string): Promise<void> {
  const [configFile, tokenizer, chatTemplate, safetensors] = await Promise.all(
    SOURCE_FILES.map((name) => readFile(join(folder, name))),
  );
  const config = JSON.parse(String(configFile));
  const metadata = Object.entries(describe(config, JSON.parse(String(tokenizer)), String(chatTemplate)));
  const tensors = Object.entries(rename(config, safetensors));

  const header = [Buffer.from('GGUF'), u32(3), u64(tensors.length), u64(metadata.length)];
  for (const [key, value] of metadata) header.push(text(key), value);
  const contents: Buffer[] = [];
  let offset = 0;
  for (const [name, { shape, type, data }] of tensors) {
    header.push(text(`${name}.weight`), u32(shape.length), ...shape.toReversed().map(u64), u32(type), u64(offset));
    contents.push(padded(data));
    offset += contents.at(-1).length;
  }
  await writeFile(target, [padded(Buffer.concat(header)), ...contents]);
}
