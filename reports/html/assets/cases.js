// Shows the details of the case that the address names, so that links, Back and reloading all work.

function showNamedCase() {
  const named = document.getElementById(location.hash.slice(1));
  for (const open of document.querySelectorAll('dialog[open]')) {
    if (open !== named) open.close();
  }
  if (named instanceof HTMLDialogElement && !named.open) named.showModal();
}

addEventListener('hashchange', showNamedCase);
showNamedCase();

// A dialog's content fills it, so a click on the dialog itself is one on its backdrop.
document.addEventListener('click', ({target}) => {
  if (target.matches('dialog, dialog button')) target.closest('dialog').close();
  // A row leads where its first cell does, unless its text is being selected.
  if (!target.closest('a') && getSelection().isCollapsed) target.closest('tr')?.querySelector('td:first-child > a')?.click();
});
// Otherwise a second click on the same case would change nothing. No element has this name, so nothing scrolls.
document.addEventListener('close', ({target}) => {
  if (location.hash === `#${target.id}`) location.hash = '#closed';
}, true);
