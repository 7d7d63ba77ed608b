/** The front end of live.py. */

function frameOf(model, style) {
  const frame = Object.assign(document.createElement("iframe"), { title: "tugmap chart", srcdoc: model.get("page") });
  frame.style.cssText = style;
  return frame;
}

/** A notebook may never render a cell that is out of sight, so the picture is taken in a frame of its own. */
function initialize({ model }) {
  if (model.get("picture")) return;
  const frame = frameOf(model, "position:fixed;top:0;width:2000px;visibility:hidden");
  frame.addEventListener("drawn", ({ detail: picture }) => {
    model.set("picture", picture().split(",")[1]);
    model.save_changes();
    frame.remove();
  });
  document.body.append(frame);
}

function render({ model, el }) {
  el.classList.add("tugmap-widget");
  el.append(frameOf(model, "width:100%;height:340px;border:0;display:block;background:none;color-scheme:light"));
}

export default { initialize, render };
