module app {
    requires dev.bromo;

    opens app to dev.bromo;
}
