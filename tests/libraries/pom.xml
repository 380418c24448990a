<?xml version="1.0" encoding="UTF-8"?>
<!-- Names the libraries and the Kotlin compiler that run.py fetches; nothing is built from it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
    <modelVersion>4.0.0</modelVersion>
    <groupId>dev.bromo</groupId>
    <artifactId>library-tests</artifactId>
    <version>1</version>
    <packaging>pom</packaging>
    <properties>
        <kotlin.version>2.2.21</kotlin.version>
    </properties>
    <dependencies>
        <dependency>
            <groupId>org.apache.commons</groupId>
            <artifactId>commons-math3</artifactId>
            <version>3.6.1</version>
        </dependency>
        <dependency>
            <groupId>org.joml</groupId>
            <artifactId>joml</artifactId>
            <version>1.10.8</version>
        </dependency>
        <dependency>
            <groupId>org.jetbrains.kotlin</groupId>
            <artifactId>kotlin-stdlib</artifactId>
            <version>${kotlin.version}</version>
        </dependency>
        <dependency>
            <groupId>org.jetbrains.kotlin</groupId>
            <artifactId>kotlin-compiler</artifactId>
            <version>${kotlin.version}</version>
            <!-- Keeps it out of the jars that the cases run with. -->
            <scope>provided</scope>
        </dependency>
    </dependencies>
</project>
