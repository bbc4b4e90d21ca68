// For browsers with no GPU, as on a server or a virtual machine. There, edges are
// not smoothed, fewer agents have shapes, and pictures are drawn one at a time.

const fencePollMS = 5;

export const inSoftware = drawsInSoftware();

function drawsInSoftware() {
  const gl = document.createElement("canvas").getContext("webgl2");
  const names = gl?.getExtension("WEBGL_debug_renderer_info");
  return /swiftshader|llvmpipe|software|basic render/i.test(names ? gl?.getParameter(names.UNMASKED_RENDERER_WEBGL) : "");
}

/**
 * Settles once all that was asked of a context has been drawn, or the context is lost.
 * A browser would otherwise queue several pictures, and show each click that much later.
 * @param {WebGL2RenderingContext} gl
 */
export async function finished(gl) {
  const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
  gl.flush();
  while (fence && gl.getSyncParameter(fence, gl.SYNC_STATUS) === gl.UNSIGNALED) {
    await new Promise((resolve) => setTimeout(resolve, fencePollMS));
  }
  gl.deleteSync(fence);
}
