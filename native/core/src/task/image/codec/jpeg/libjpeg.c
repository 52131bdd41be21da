/*
 * The calls into libjpeg, for libjpeg.rs.
 *
 * libjpeg reports an error by calling a function that must not return. Here that function jumps
 * back with longjmp, which Rust cannot do. No jump crosses a Rust frame, because a callback into
 * Rust always returns before its answer is acted on.
 */

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* This declares the decoder's modules, one of which is replaced below. */
#define JPEG_INTERNALS
#include "jpeglib.h"

/* Each scan costs a pass over the picture, however few bytes it has. Real files have about ten. */
#define MAX_SCANS 100

/* The types from here to `struct frame` have twins in callbacks.rs and libjpeg.rs. */

enum status { DONE, STOPPED, OUT_OF_MEMORY, TRUNCATED, FAILED };

struct scan {
  /* Where its coded data starts in the file. */
  size_t offset;
  size_t restart_interval, channel_count;
  struct {
    size_t blocks_in_mcu;
    const JHUFF_TBL *dc, *ac;
  } channels[MAX_COMPS_IN_SCAN];
};

/* The way back into Rust. Each function returns false to stop the work. */
struct call {
  void *context;
  /* Called every few rows. */
  bool (*proceed)(void *context);
  /* These two decode a file that has one scan. */
  bool (*start_scan)(void *context, const struct scan *scan);
  bool (*read_mcu)(void *context, JBLOCKROW *blocks);
  /* Takes the next bytes of an encoded file. */
  bool (*write)(void *context, const uint8_t *bytes, size_t length);
  /* The cause of FAILED. */
  char message[JMSG_LENGTH_MAX];
};

struct frame {
  uint32_t width, height, channels;
  /* The bytes of coefficients that decoding holds, which is none for a file of one scan. */
  uint64_t coefficient_bytes;
};

/* The state of one call, which libjpeg's callbacks find through `client_data`. */
struct session {
  union {
    struct jpeg_common_struct common;
    struct jpeg_decompress_struct decoder;
    struct jpeg_compress_struct encoder;
  } codec;
  struct jpeg_error_mgr errors;
  struct jpeg_progress_mgr progress;
  struct jpeg_source_mgr source;
  struct jpeg_destination_mgr destination;
  struct call *call;
  jmp_buf escape;
  enum status status;
  const uint8_t *file;
  size_t length;
  /* Whether the decoder has asked for bytes beyond the end of the file. */
  bool past_end;
  uint8_t output[16384];
};

/* Tells a script that reads the binary whether the vector code was compiled in. */
const char *nexus_jpeg_build_tag(void) {
#ifdef WITH_SIMD
  return "nexus-jpeg-simd=1";
#else
  return "nexus-jpeg-simd=0";
#endif
}

/* Errors and cancellation. */

static void leave(struct session *session, enum status status) {
  session->status = status;
  longjmp(session->escape, 1);
}

static void on_error(j_common_ptr codec) {
  struct session *session = codec->client_data;
  if (codec->err->msg_code == JERR_OUT_OF_MEMORY) leave(session, OUT_OF_MEMORY);
  codec->err->format_message(codec, session->call->message);
  leave(session, session->past_end ? TRUNCATED : FAILED);
}

/* After these warnings libjpeg would make up pixels. The others do the picture no harm. */
static void on_message(j_common_ptr codec, int level) {
  (void)level;
  switch (codec->err->msg_code) {
    case JWRN_BOGUS_PROGRESSION:
    case JWRN_HIT_MARKER:
    case JWRN_HUFF_BAD_CODE:
    case JWRN_MUST_RESYNC:
      on_error(codec);
  }
}

static void on_progress(j_common_ptr codec) {
  struct session *session = codec->client_data;
  struct call *call = session->call;
  if (!call->proceed(call->context)) leave(session, STOPPED);
  if (codec->is_decompressor && session->codec.decoder.input_scan_number > MAX_SCANS) {
    snprintf(call->message, sizeof call->message, "it has more than %d scans", MAX_SCANS);
    leave(session, FAILED);
  }
}

/*
 * Runs `work`, and frees what libjpeg allocated for it. The session belongs to the caller, because
 * a jump leaves the changed locals of this function undefined.
 */
static enum status guard(struct session *session, void (*work)(struct session *, void *),
                         void *job) {
  session->codec.common.client_data = session;
  session->codec.common.err = jpeg_std_error(&session->errors);
  session->errors.error_exit = on_error;
  session->errors.emit_message = on_message;
  session->progress.progress_monitor = on_progress;
  if (setjmp(session->escape) == 0) work(session, job);
  jpeg_destroy(&session->codec.common);
  return session->status;
}

/* Reading. */

static void do_nothing_to_source(j_decompress_ptr decoder) { (void)decoder; }

/* Supplies the end marker that a file may lack. If pixels are missing too, libjpeg warns. */
static boolean on_end_of_file(j_decompress_ptr decoder) {
  static const JOCTET END_MARKER[] = {0xff, JPEG_EOI};
  struct session *session = decoder->client_data;
  if (session->past_end) leave(session, TRUNCATED);
  session->past_end = true;
  session->source.next_input_byte = END_MARKER;
  session->source.bytes_in_buffer = sizeof END_MARKER;
  return TRUE;
}

static void on_skip(j_decompress_ptr decoder, long count) {
  struct jpeg_source_mgr *source = decoder->src;
  size_t skipped = count < 0 ? 0 : MIN((size_t)count, source->bytes_in_buffer);
  source->next_input_byte += skipped;
  source->bytes_in_buffer -= skipped;
}

static j_decompress_ptr read_headers(struct session *session) {
  j_decompress_ptr decoder = &session->codec.decoder;
  jpeg_create_decompress(decoder);
  session->source.next_input_byte = session->file;
  session->source.bytes_in_buffer = session->length;
  session->source.init_source = do_nothing_to_source;
  session->source.fill_input_buffer = on_end_of_file;
  session->source.skip_input_data = on_skip;
  session->source.resync_to_restart = jpeg_resync_to_restart;
  session->source.term_source = do_nothing_to_source;
  decoder->src = &session->source;
  decoder->progress = &session->progress;
  jpeg_read_header(decoder, TRUE);
  if (session->past_end) leave(session, TRUNCATED);
  return decoder;
}

static void measure(struct session *session, void *job) {
  struct frame *frame = job;
  j_decompress_ptr decoder = read_headers(session);
  if (!jpeg_has_multiple_scans(decoder)) return;
  for (int index = 0; index < decoder->num_components; index++) {
    const jpeg_component_info *channel = &decoder->comp_info[index];
    uint64_t across = channel->width_in_blocks + channel->h_samp_factor;
    uint64_t down = channel->height_in_blocks + channel->v_samp_factor;
    frame->coefficient_bytes += across * down * sizeof(JBLOCK);
  }
}

enum status nexus_jpeg_read_frame(struct call *call, const uint8_t *file, size_t length,
                                  struct frame *frame) {
  struct session session = {.call = call, .file = file, .length = length};
  enum status status = guard(&session, measure, frame);
  frame->width = session.codec.decoder.image_width;
  frame->height = session.codec.decoder.image_height;
  frame->channels = session.codec.decoder.num_components;
  /* A picture that is too large to decode is still described, so that our limits can judge it. */
  return status == FAILED && session.errors.msg_code == JERR_IMAGE_TOO_BIG ? DONE : status;
}

/*
 * Whether scans are missing, which would leave the picture blurred or colourless. A progressive
 * file may stop short of full precision, but then it has to say so with an end marker.
 */
static bool lacks_scans(const struct session *session) {
  const struct jpeg_decompress_struct *decoder = &session->codec.decoder;
  for (int index = 0; index < decoder->num_components; index++) {
    /* A channel gets its table with its first scan. */
    if (decoder->comp_info[index].quant_table == NULL) return true;
    if (!decoder->progressive_mode || !session->past_end) continue;
    for (int coefficient = 0; coefficient < DCTSIZE2; coefficient++) {
      if (decoder->coef_bits[index][coefficient] != 0) return true;
    }
  }
  return false;
}

static boolean on_mcu(j_decompress_ptr decoder, JBLOCKROW *blocks) {
  struct session *session = decoder->client_data;
  if (!session->call->read_mcu(session->call->context, blocks)) leave(session, STOPPED);
  return TRUE;
}

/* Has baseline.rs read the file's only scan. By now libjpeg has checked its tables. */
static void replace_huffman_decoder(struct session *session) {
  j_decompress_ptr decoder = &session->codec.decoder;
  struct scan scan = {
      .offset = session->length - session->source.bytes_in_buffer,
      .restart_interval = decoder->restart_interval,
      .channel_count = decoder->comps_in_scan,
  };
  for (int index = 0; index < decoder->comps_in_scan; index++) {
    const jpeg_component_info *channel = decoder->cur_comp_info[index];
    scan.channels[index].blocks_in_mcu = channel->MCU_blocks;
    scan.channels[index].dc = decoder->dc_huff_tbl_ptrs[channel->dc_tbl_no];
    scan.channels[index].ac = decoder->ac_huff_tbl_ptrs[channel->ac_tbl_no];
  }
  if (!session->call->start_scan(session->call->context, &scan)) leave(session, STOPPED);
  decoder->entropy->decode_mcu = on_mcu;
}

struct decoding {
  uint32_t divisor;
  uint8_t *pixels;
  size_t length;
};

static void decode(struct session *session, void *job) {
  const struct decoding *decoding = job;
  j_decompress_ptr decoder = read_headers(session);
  decoder->scale_denom = decoding->divisor;
  /* This reads all of a file that has several scans. */
  jpeg_start_decompress(decoder);
  if (lacks_scans(session)) leave(session, TRUNCATED);
  if (!jpeg_has_multiple_scans(decoder)) replace_huffman_decoder(session);
  size_t stride = (size_t)decoder->output_width * decoder->output_components;
  if (stride * decoder->output_height != decoding->length) ERREXIT(decoder, JERR_BUFFER_SIZE);
  while (decoder->output_scanline < decoder->output_height) {
    JSAMPROW row = decoding->pixels + stride * decoder->output_scanline;
    jpeg_read_scanlines(decoder, &row, 1);
  }
}

enum status nexus_jpeg_decode(struct call *call, const uint8_t *file, size_t length,
                              uint32_t divisor, uint8_t *pixels, size_t pixels_length) {
  struct session session = {.call = call, .file = file, .length = length};
  struct decoding decoding = {divisor, pixels, pixels_length};
  return guard(&session, decode, &decoding);
}

/* Writing. */

static void rewind_output(j_compress_ptr encoder) {
  struct session *session = encoder->client_data;
  session->destination.next_output_byte = session->output;
  session->destination.free_in_buffer = sizeof session->output;
}

static void hand_over(struct session *session, size_t length) {
  struct call *call = session->call;
  if (!call->write(call->context, session->output, length)) leave(session, STOPPED);
}

static boolean on_full_output(j_compress_ptr encoder) {
  struct session *session = encoder->client_data;
  hand_over(session, sizeof session->output);
  rewind_output(encoder);
  return TRUE;
}

static void on_last_output(j_compress_ptr encoder) {
  struct session *session = encoder->client_data;
  hand_over(session, sizeof session->output - session->destination.free_in_buffer);
}

struct encoding {
  const uint8_t *pixels;
  uint32_t width, height;
  int quality;
};

static void encode(struct session *session, void *job) {
  const struct encoding *encoding = job;
  j_compress_ptr encoder = &session->codec.encoder;
  jpeg_create_compress(encoder);
  session->destination.init_destination = rewind_output;
  session->destination.empty_output_buffer = on_full_output;
  session->destination.term_destination = on_last_output;
  encoder->dest = &session->destination;
  encoder->progress = &session->progress;
  encoder->image_width = encoding->width;
  encoder->image_height = encoding->height;
  encoder->input_components = 3;
  encoder->in_color_space = JCS_RGB;
  /* These are libjpeg-turbo's defaults. MozJPEG's own take several times as long. */
  jpeg_c_set_int_param(encoder, JINT_COMPRESS_PROFILE, JCP_FASTEST);
  jpeg_set_defaults(encoder);
  jpeg_set_quality(encoder, encoding->quality, TRUE);
  encoder->optimize_coding = TRUE;
  jpeg_start_compress(encoder, TRUE);
  size_t stride = (size_t)3 * encoding->width;
  while (encoder->next_scanline < encoder->image_height) {
    /* libjpeg only reads the row, although its type does not say so. */
    JSAMPROW row = (JSAMPROW)encoding->pixels + stride * encoder->next_scanline;
    jpeg_write_scanlines(encoder, &row, 1);
  }
  jpeg_finish_compress(encoder);
}

enum status nexus_jpeg_encode(struct call *call, const uint8_t *pixels, uint32_t width,
                              uint32_t height, uint8_t quality) {
  struct session session = {.call = call};
  struct encoding encoding = {pixels, width, height, quality};
  return guard(&session, encode, &encoding);
}
