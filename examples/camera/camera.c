// A camera pipeline as one OpenVX graph: it takes an RGB frame's luma, scales that to 28x28, runs
// the demo's network on it, and has a kernel of its own pick the class.
//
//   keener_camera examples/fashion/fashion.onnx PICTURE.ppm
#include <VX/vx.h>
#include <VX/vx_keener.h>
#include <VX/vx_khr_import_kernel.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 28, CLASSES = 10 };

static const char* const names[CLASSES] = {"T-shirt", "trouser", "pullover", "dress", "coat",
                                           "sandal",  "shirt",   "sneaker",  "bag",   "ankle boot"};

// Every failure is logged with its cause, so one callback does for all the checks.
static void stop(vx_context context, vx_reference subject, vx_status status, const vx_char* text) {
  (void)context, (void)subject;
  fprintf(stderr, "error %d: %s\n", status, text);
  exit(EXIT_FAILURE);
}

static vx_status pick_class(vx_node node, const vx_reference* parameters, vx_uint32 count) {
  (void)node, (void)count;
  vx_float32 scores[CLASSES];
  const vx_size strides[] = {sizeof(vx_float32), sizeof(vx_float32)};
  vxCopyTensorPatch((vx_tensor)parameters[0], 2, NULL, NULL, strides, scores, VX_READ_ONLY,
                    VX_MEMORY_TYPE_HOST);
  vx_uint32 best = 0;
  for (vx_uint32 index = 1; index < CLASSES; ++index) {
    if (scores[index] > scores[best]) best = index;
  }
  return vxCopyScalar((vx_scalar)parameters[1], &best, VX_WRITE_ONLY, VX_MEMORY_TYPE_HOST);
}

static vx_status describe_class(vx_node node, const vx_reference parameters[], vx_uint32 count,
                                vx_meta_format metas[]) {
  (void)node, (void)parameters, (void)count;
  const vx_enum type = VX_TYPE_UINT32;
  return vxSetMetaFormatAttribute(metas[1], VX_SCALAR_TYPE, &type, sizeof(type));
}

static vx_kernel add_picker(vx_context context) {
  vx_enum number = 0;
  vxAllocateUserKernelId(context, &number);
  vx_kernel kernel = vxAddUserKernel(context, "example.pick_class", number, pick_class, 2,
                                     describe_class, NULL, NULL);
  vxAddParameterToKernel(kernel, 0, VX_INPUT, VX_TYPE_TENSOR, VX_PARAMETER_STATE_REQUIRED);
  vxAddParameterToKernel(kernel, 1, VX_OUTPUT, VX_TYPE_SCALAR, VX_PARAMETER_STATE_REQUIRED);
  vxFinalizeKernel(kernel);
  return kernel;
}

static void add_node(vx_graph graph, vx_kernel kernel, void* input, void* output) {
  vx_node node = vxCreateGenericNode(graph, kernel);
  vxSetParameterByIndex(node, 0, input);
  vxSetParameterByIndex(node, 1, output);
}

// Stands in for the camera. It takes a binary PPM without comments.
static vx_image read_frame(vx_context context, const char* path) {
  FILE* file = fopen(path, "rb");
  vx_rectangle_t all = {0};
  if (file == NULL || fscanf(file, "P6 %5u %5u 255", &all.end_x, &all.end_y) != 2) {
    stop(context, NULL, VX_FAILURE, "the picture cannot be read as a binary PPM");
  }
  fgetc(file);
  vx_image frame = vxCreateImage(context, all.end_x, all.end_y, VX_DF_IMAGE_RGB);
  vx_map_id mapping = 0;
  vx_imagepatch_addressing_t layout;
  void* pixels = NULL;
  vxMapImagePatch(frame, &all, 0, &mapping, &layout, &pixels, VX_WRITE_ONLY, VX_MEMORY_TYPE_HOST,
                  VX_NOGAP_X);
  for (vx_uint32 y = 0; y < all.end_y; ++y) {
    if (fread(vxFormatImagePatchAddress2d(pixels, 0, y, &layout), 3, all.end_x, file) < all.end_x) {
      stop(context, NULL, VX_FAILURE, "the picture is cut short");
    }
  }
  vxUnmapImagePatch(frame, mapping);
  fclose(file);
  return frame;
}

int main(int count, char** arguments) {
  if (count != 3) {
    fputs("usage: keener_camera fashion.onnx PICTURE.ppm\n", stderr);
    return 2;
  }
  vx_context context = vxCreateContext();
  vxRegisterLogCallback(context, stop, vx_false_e);
  vx_image frame = read_frame(context, arguments[2]);
  vx_scalar best = vxCreateScalar(context, VX_TYPE_UINT32, NULL);

  // The four vision nodes run as one step, and these three images never exist whole.
  vx_graph graph = vxCreateGraph(context);
  vx_image yuv = vxCreateVirtualImage(graph, 0, 0, VX_DF_IMAGE_YUV4);
  vx_image luma = vxCreateVirtualImage(graph, 0, 0, VX_DF_IMAGE_U8);
  vx_image small = vxCreateVirtualImage(graph, SIDE, SIDE, VX_DF_IMAGE_U8);
  vx_tensor input = vxCreateVirtualTensor(graph, 0, NULL, VX_TYPE_FLOAT32, 0);
  const vx_size sizes[] = {1, CLASSES};
  vx_tensor scores = vxCreateVirtualTensor(graph, 2, sizes, VX_TYPE_FLOAT32, 0);
  vxColorConvertNode(graph, frame, yuv);
  vxChannelExtractNode(graph, yuv, VX_CHANNEL_Y, luma);
  vxScaleImageNode(graph, luma, small, VX_INTERPOLATION_AREA);
  vxImageToTensorNode(graph, small, NULL, NULL, input);
  add_node(graph, vxImportKernelFromURL(context, "onnx", arguments[1]), input, scores);
  add_node(graph, add_picker(context), scores, best);
  vxVerifyGraph(graph);

  // With a camera, this part repeats for each frame.
  vxProcessGraph(graph);
  vx_uint32 index = 0;
  vxCopyScalar(best, &index, VX_READ_ONLY, VX_MEMORY_TYPE_HOST);
  puts(names[index]);

  vxReleaseContext(&context);
  return EXIT_SUCCESS;
}
