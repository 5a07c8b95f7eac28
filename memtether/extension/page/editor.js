// Reading and writing the message box, with no knowledge of the site or of its editor.

/**
 * By name, since an element in a frame is of that frame's class.
 * @param {Element} element
 * @returns {element is HTMLTextAreaElement}
 */
function isTextarea(element) {
  return element.localName === "textarea";
}

/**
 * @param {Element} element
 * @returns {element is HTMLElement}
 */
function isEditor(element) {
  return (isTextarea(element) || Reflect.get(element, "isContentEditable")) && element.matches(":read-write");
}

function focusedEditor() {
  let element = document.activeElement;
  while (element) {
    const inside = (element.shadowRoot ?? Reflect.get(element, "contentDocument"))?.activeElement;
    if (!inside) return isEditor(element) ? element : undefined;
    element = inside;
  }
  return undefined;
}

/** The editor that has the focus, or else the only one in sight. */
function messageBox() {
  const inSight = [...document.querySelectorAll("textarea, [contenteditable]")].filter(isEditor).filter((each) => {
    const { width, height } = each.getBoundingClientRect();
    return width > 20 && height > 10 && each.checkVisibility({ visibilityProperty: true, opacityProperty: true });
  });
  return focusedEditor() ?? (inSight.length === 1 ? inSight[0] : undefined);
}

/** @param {HTMLElement} editor */
function textIn(editor) {
  // biome-ignore lint/performance/useDomNodeTextContent: only innerText has the line breaks
  return isTextarea(editor) ? editor.value : editor.innerText;
}

function readDraft() {
  const editor = messageBox();
  return editor ? textIn(editor) : null;
}

/**
 * Put a block after the draft, or in place of the last of its kind. Says whether the editor kept it.
 * @param {string} block
 */
async function insertBlock(block) {
  const editor = messageBox();
  if (!editor) return false;
  editor.blur(); // commits what an input method is composing, which would otherwise be lost
  editor.focus();
  await editorsTurn();
  const [opening, closing] = [block.slice(0, block.indexOf("\n")), block.slice(block.lastIndexOf("\n") + 1)];
  const gap = selectBetween(editor, opening, closing) || !textIn(editor).trim() ? "" : "\n\n";
  await typeInto(editor, gap + block);
  // Some editors drop line breaks that are typed at a caret and keep those typed over a selection.
  if (!textIn(editor).includes(`${opening}\n`) && selectBetween(editor, opening, closing)) {
    await typeInto(editor, gap + block);
  }
  return textIn(editor).replace(/\s/g, "").includes(block.replace(/\s/g, ""));
}

/**
 * As the browser would, so that the editor's own state and undo follow. A long paste may become an attachment.
 * @param {HTMLElement} editor
 * @param {string} data
 */
async function typeInto(editor, data) {
  await editorsTurn();
  const typing = { inputType: "insertText", data, bubbles: true, cancelable: true, composed: true };
  const isLeftToBrowser = editor.dispatchEvent(new InputEvent("beforeinput", typing));
  if (isLeftToBrowser) editor.ownerDocument.execCommand("insertText", false, data);
  await editorsTurn();
}

/** An editor learns of the focus, the selection and new text by events. */
function editorsTurn() {
  return new Promise((resolve) => setTimeout(resolve, 60));
}

/**
 * Select from `opening` through `closing`. If they are not there, put the caret at the end and say so.
 * @param {HTMLElement} editor
 * @param {string} opening
 * @param {string} closing
 */
function selectBetween(editor, opening, closing) {
  const text = (isTextarea(editor) ? editor.value : (editor.textContent ?? "")).replaceAll("\u00a0", " ");
  const start = text.indexOf(opening);
  const end = text.indexOf(closing, start) + closing.length;
  const isFound = start >= 0 && end > start + opening.length;
  const selection = editor.ownerDocument.getSelection();
  if (isTextarea(editor)) {
    editor.setSelectionRange(isFound ? start : text.length, isFound ? end : text.length);
  } else if (isFound) {
    const [first, before] = characterAt(editor, start);
    const [last, at] = characterAt(editor, end - 1);
    selection?.setBaseAndExtent(first, before, last, at + 1);
  } else {
    selection?.selectAllChildren(lastParagraph(editor));
    selection?.collapseToEnd();
  }
  return isFound;
}

/**
 * Firefox types where the caret is, and outside a paragraph line breaks are lost.
 * @param {Element} element
 * @returns {Element}
 */
function lastParagraph(element) {
  const last = element.lastElementChild;
  return last && last === element.lastChild && last.matches(":is(p, div):read-write") ? lastParagraph(last) : element;
}

/**
 * @param {HTMLElement} editor
 * @param {number} position In its `textContent`.
 * @returns {[Node, number]}
 */
function characterAt(editor, position) {
  const texts = editor.ownerDocument.createTreeWalker(editor, NodeFilter.SHOW_TEXT);
  let left = position;
  while (texts.nextNode() && left >= (texts.currentNode.nodeValue?.length ?? 0)) {
    left -= texts.currentNode.nodeValue?.length ?? 0;
  }
  return [texts.currentNode, left];
}
