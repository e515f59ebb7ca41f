// Conveniences for every page. All of it can be read without them.

document.documentElement.classList.add('scripted');

document.addEventListener('click', async ({ target }) => {
  const button = target.closest('[data-copy]');
  if (!button) return;
  const code = button.parentElement.querySelector('code');
  getSelection().selectAllChildren(code);
  // The clipboard API exists only on HTTPS and localhost, and the service is often on neither.
  const copied = navigator.clipboard
    ? await navigator.clipboard.writeText(code.textContent).then(
        () => true,
        () => false,
      )
    : document.execCommand('copy');
  button.textContent = copied ? 'Copied' : 'Selected';
  setTimeout(() => (button.textContent = 'Copy'), 2000);
});

document.addEventListener('click', ({ target }) => {
  const button = target.closest('[data-summary]');
  if (!button) return;
  // This way needs no element that shows the text, and works on plain HTTP too.
  const fill = (event) => {
    event.clipboardData.setData('text/plain', button.dataset.summary);
    event.preventDefault();
  };
  document.addEventListener('copy', fill);
  button.dataset.copied = document.execCommand('copy') ? 'Summary copied' : 'The summary could not be copied';
  document.removeEventListener('copy', fill);
  setTimeout(() => delete button.dataset.copied, 2500);
});

function unfoldTarget(hash) {
  const target = document.getElementById(hash.slice(1));
  for (const fold of document.querySelectorAll('details')) fold.open ||= fold.contains(target);
}
unfoldTarget(location.hash);
document.addEventListener('click', ({ target }) => unfoldTarget(target.closest('a[href^="#"]')?.hash ?? ''));

let openedForPrint = [];
addEventListener('beforeprint', () => {
  openedForPrint = [...document.querySelectorAll('details:not([open], .appendix *)')];
  for (const fold of openedForPrint) fold.open = true;
});
addEventListener('afterprint', () => {
  for (const fold of openedForPrint) fold.open = false;
});
